#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "shardrand/detail/index/writable.hpp"
#include "shardrand/dtype.hpp"
#include "shardrand/shape.hpp"

// The argument checks that several of PyTorch's ops share.
namespace shardrand::detail {

enum class Accepts : std::uint8_t { floating, floating_or_complex, numbers, numbers_or_bool };

inline void require_dtype(std::string_view op, DType dtype, Accepts accepts) {
  const Family family = facts(dtype).family;
  if (family == Family::floating) return;
  const bool is_integer = family == Family::signed_integer || dtype == DType::uint8;
  const char* others = "";
  switch (accepts) {
    case Accepts::floating: break;
    case Accepts::floating_or_complex:
      if (family == Family::complex) return;
      others = " or complex";
      break;
    case Accepts::numbers:
      if (is_integer) return;
      others = ", signed integer or uint8";
      break;
    case Accepts::numbers_or_bool:
      if (is_integer || family == Family::boolean) return;
      others = ", signed integer, uint8 or bool";
      break;
  }
  refuse("dtype", "expected a floating", others, " dtype for ", op, ", got ", dtype);
}

/// Refuses NaN, and whatever lies outside the range of `dtype`.
inline void require_finite(std::string_view name, double value, DType dtype) {
  if (!(std::fabs(value) <= facts(dtype).largest)) {
    refuse(name, "expected a finite ", dtype, " value, got ", value);
  }
}

/// Refuses a parameter that would not be finite in the precision that `dtype` is computed in.
inline void require_parameter(std::string_view name, double value, DType dtype) {
  require_finite(name, value,
                 facts(dtype).part == DType::float64 ? DType::float64 : DType::float32);
}

inline void require_positive(std::string_view name, double value) {
  if (!(value > 0)) refuse(name, "expected a number above 0, got ", value);
}

inline void require_probability(double p) {
  if (!(p >= 0 && p <= 1)) refuse("p", "expected a probability from 0 to 1, got ", p);
}

inline void require_size(const Shape& shape, Index most) {
  if (static_cast<Index>(numel(shape)) <= most) return;
  refuse("shape", "expected at most ", most, " elements for this op, got ", shape);
}

inline void require_drawable(DType dtype, const Shape& shape, const Strides& strides) {
  require_writable(shape, strides, size_of(dtype));
  for (const std::int64_t stride : strides) {
    if (stride < 0) refuse("strides", "expected 0 or more, as in PyTorch, got ", strides);
  }
}

}  // namespace shardrand::detail
