#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "shardrand/detail/base/config.hpp"
#include "shardrand/dtype.hpp"
#include "shardrand/profile.hpp"

// The arithmetic in the .inl files is written once, over "lanes": plain numbers in scalar.hpp,
// SIMD vectors in the CPU back end. Each includes those files into its own namespace, after
// defining Lanes<T>, their operations and SHARDRAND_LANE_FN. (Templates would not do: a function's
// instruction set is fixed where it is defined.) This file holds what all kinds of lanes share.
//
// The rule for that arithmetic: every fused multiply-add is spelled `fma`, and no bare product
// feeds an addition, because a compiler may fuse those whatever the source says.
namespace shardrand::detail {

template <class T>
struct Pair {
  T first, second;
};

/// The unsigned integer as wide as `Real`.
template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;

template <class Real>
inline constexpr Real infinity = std::numeric_limits<Real>::infinity();

/// How errors speak of the input of a tensor op.
struct InputWords {
  const char *name, *expected;
};

/// The coefficients of one segment of a function that NVIDIA's hardware interpolates.
template <class Word>
struct Row {
  Word c0, c1, c2;
};

template <std::uint32_t Segments>
struct Table {
  Row<std::uint32_t> rows[Segments];
};

/// How a table is read. At x within a segment, the result is the integer
/// c0 * 2^Shift + Slope * c1 * x + Curve * c2 * square(x) + Bias.
template <std::uint32_t Segments, int Shift, int Slope, int Curve, std::uint32_t Bias>
struct Interpolation {
  static constexpr std::uint32_t segments = Segments;
  static constexpr int shift = Shift, slope = Slope, curve = Curve;
  static constexpr std::uint32_t bias = Bias;
};

/// The part of a profile that turns words into values.
struct Arithmetic {
  Vendor vendor;
  Math math;
  bool to_float16;  // whether the result of `last_fma` goes straight into a float16

  /// Whether the values are those of NVIDIA's own functions, for which we have exact models.
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool is_nvidias() const {
    return vendor == Vendor::nvidia && math == Math::gpu;
  }
};

}  // namespace shardrand::detail
