#pragma once

#include "shardrand/detail/values/scalar.hpp"

namespace shardrand::detail::gpu {

/// The radius of an NVIDIA uniform lies between `low` and `high` times `scale * unit`, with room
/// for four roundings. tests/gpu/radius_test.cpp checks that for every uniform, and `verify` does
/// so on the hardware.
struct RadiusBracket {
  static constexpr float unit = -0x1.2d6abep+0F;  // -sqrt(2 log 2)

  float low, high, scale;

  SHARDRAND_HOST_DEVICE static RadiusBracket of(float u) {
#ifdef __CUDA_ARCH__
    namespace estimates = scalar::hardware;
#else
    namespace estimates = scalar;
#endif
    const float logarithm = estimates::nvidia_log2(u);
    const float beyond = scalar::fma(logarithm, 1 + 0x1.4p-20F, -0x1p-23F);
    return {logarithm, beyond, estimates::nvidia_rsqrt(-beyond)};
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool holds(double radius) const {
    constexpr double room = 1 + 4.001 * 0x1p-24;
    const double factor = double{scale} * unit;
    return low * factor * room <= radius && radius * room <= high * factor;
  }
};

}  // namespace shardrand::detail::gpu
