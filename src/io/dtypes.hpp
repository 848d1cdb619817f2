#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "shardrand/dtype.hpp"

namespace shardrand::io {

/// The values of DLPack's DLDataTypeCode. The width in bits goes beside it.
enum class DLPackCode : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  floating = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6,
};

/// What others call a dtype. A format that lacks it has an empty name.
struct DTypeRow {
  DType dtype;
  std::string_view npy;
  std::string_view safetensors;
  DLPackCode dlpack;
  std::array<std::string_view, 3> aliases;  // besides PyTorch's own name
};

// clang-format off
inline constexpr DTypeRow dtype_table[] = {
    {DType::float32,    "<f4",  "F32",  DLPackCode::floating,         {"float", "fp32", "f32"}},
    {DType::float64,    "<f8",  "F64",  DLPackCode::floating,         {"double", "fp64", "f64"}},
    {DType::float16,    "<f2",  "F16",  DLPackCode::floating,         {"half", "fp16", "f16"}},
    {DType::bfloat16,   "",     "BF16", DLPackCode::bfloat,           {"bf16"}},
    {DType::complex64,  "<c8",  "C64",  DLPackCode::complex,          {"cfloat"}},
    {DType::complex128, "<c16", "",     DLPackCode::complex,          {"cdouble"}},
    {DType::complex32,  "",     "",     DLPackCode::complex,          {"chalf"}},
    {DType::boolean,    "|b1",  "BOOL", DLPackCode::boolean,          {}},
    {DType::uint8,      "|u1",  "U8",   DLPackCode::unsigned_integer, {}},
    {DType::uint16,     "<u2",  "U16",  DLPackCode::unsigned_integer, {}},
    {DType::uint32,     "<u4",  "U32",  DLPackCode::unsigned_integer, {}},
    {DType::uint64,     "<u8",  "U64",  DLPackCode::unsigned_integer, {}},
    {DType::int8,       "|i1",  "I8",   DLPackCode::signed_integer,   {}},
    {DType::int16,      "<i2",  "I16",  DLPackCode::signed_integer,   {"short"}},
    {DType::int32,      "<i4",  "I32",  DLPackCode::signed_integer,   {"int"}},
    {DType::int64,      "<i8",  "I64",  DLPackCode::signed_integer,   {"long"}},
};
// clang-format on

const DTypeRow& row_of(DType dtype);

/// PyTorch's name or an alias, in any case, with or without "torch." or "numpy.".
std::optional<DType> find_dtype(std::string_view text);
/// The same, but refuses any other text.
DType parse_dtype(std::string_view subject, std::string_view text);

}  // namespace shardrand::io
