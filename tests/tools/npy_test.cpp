#include "io/npy.hpp"

#include <sstream>

#include "helpers.hpp"

namespace {

namespace sr = shardrand;
namespace npy = sr::io::npy;
using namespace std::string_literals;

/// A file with this header and six bytes of data.
sr::io::StoredTensor tensor_with(const std::string& header) {
  const std::string file =
      "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + "abcdef";
  return npy::read({"file", std::make_shared<std::istringstream>(file)});
}

std::string described_by(const std::string& header) {
  const auto tensor = tensor_with(header);
  EXPECT_EQ(row_major_bytes(tensor), "abcdef");
  return to_string(tensor.dtype) + to_string(tensor.shape);
}

TEST(Npy, ReadsTheDictionaryHoweverItIsLaidOut) {
  for (const std::string header : {
           "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3), }   \n",
           "{'descr': '<u1', 'fortran_order': False, 'shape': (2L, 3L)}",
           "{'descr': '=u1', 'fortran_order': False, 'shape': (2, 3)}",
           "{'shape':(2,3,),'fortran_order':False,'descr':'|u1'}",
           R"({ "descr" : "|u1", "fortran_order" : False, "shape" : ( 2, 3 ) })",
           "{u'descr': u'|u1', u'fortran_order': False, u'shape': (2, 3)}",
           "{'by': {'shape': ('a:)', 1)}, 'descr': '|u1', 'fortran_order': False, 'shape': (2, 3)}",
       }) {
    EXPECT_EQ(described_by(header), "uint8(2, 3)") << header;
  }
}

TEST(Npy, OneDimHasNoOrder) {
  EXPECT_EQ(described_by("{'descr': '<i2', 'fortran_order': True, 'shape': (3,)}"), "int16(3,)");
  EXPECT_EQ(described_by("{'descr': '<i2', 'shape': (3,)}"), "int16(3,)");
}

TEST(Npy, RefusesWhatItWouldMisread) {
  for (const std::string header : {
           "{'descr': '|u1', 'fortran_order': not False, 'shape': (2, 3)}",
           "{'descr': '|u1', 'shape': (2, 3)}",
           "{'descr': [('<i2', '<i2')], 'fortran_order': False, 'shape': (3,)}",
           "{'descr': '', 'fortran_order': False, 'shape': (3,)}",
           "{'descr': '|u1', 'fortran_order': False, 'shape': (6,",
           "{'descr': '|u1', 'fortran_order': False}",
           "{'descr': '|u1",
           "",
       }) {
    EXPECT_TRUE(refuses([&] { described_by(header); }, "file", "unreadable header")) << header;
  }
}

TEST(Npy, ReadsEitherOrderOfDimsAndOfBytes) {
  EXPECT_EQ(
      row_major_bytes(tensor_with("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}")),
      "acebdf");
  EXPECT_EQ(row_major_bytes(tensor_with("{'descr': '>i2', 'fortran_order': False, 'shape': (3,)}")),
            "badcfe");
}

}  // namespace
