#include "io/dtypes.hpp"

#include "helpers.hpp"
#include "io/file_header.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;
using sr::io::file_header;
using sr::io::parse_dtype;

TEST(DTypeTable, EachNameMeansOneDType) {
  for (const sr::io::DTypeRow& row : sr::io::dtype_table) {
    EXPECT_EQ(parse_dtype("dtype", to_string(row.dtype)), row.dtype);
    for (const std::string_view alias : row.aliases) {
      if (alias.empty()) continue;
      EXPECT_EQ(parse_dtype("dtype", alias), row.dtype) << alias;
    }
  }
  EXPECT_REFUSED(parse_dtype("dtype", ""), "dtype", "one of float32, float64");
  EXPECT_REFUSED(parse_dtype("dtype", "torch."), "dtype");
}

TEST(DTypeTable, AFormatThatLacksADTypeNamesThoseThatHaveIt) {
  EXPECT_REFUSED(file_header("x.npy", DType::bfloat16, {1}), "output", "use .safetensors or a raw");
  EXPECT_REFUSED(file_header("x.npy", DType::complex32, {1}), "output", "use a raw file");
  EXPECT_REFUSED(file_header("x.safetensors", DType::complex128, {1}), "output", "or .npy");
}

}  // namespace
