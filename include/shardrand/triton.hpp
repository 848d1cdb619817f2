#pragma once

#include <cstdint>
#include <type_traits>

#include "shardrand/detail/values/cuda_math.hpp"
#include "shardrand/philox.hpp"

// The random functions of `triton.language`, as in Triton 3.4 and later, for the host and for
// device code. Each is a pure function of a seed and an offset, and needs no library. As in Triton,
// the types count: a seed is widened by its sign, and an offset of up to 32 bits is not.
namespace shardrand::triton {

struct Floats {
  float values[4];

  SHARDRAND_HOST_DEVICE constexpr float operator[](unsigned i) const { return values[i]; }
};

}  // namespace shardrand::triton

namespace shardrand::detail {

/// In [0, 1). The upper half of the words is folded onto the lower.
SHARDRAND_HOST_DEVICE inline float triton_uniform(std::uint32_t word) {
  // Not a bare product, which the caller's compiler could fuse with the caller's next addition.
  return scalar::fma(scalar::to_float(word ^ scalar::spread_top_bit(word)), 0x1.fffffep-32F, 0.0F);
}

/// Cosine first.
SHARDRAND_HOST_DEVICE inline Pair<float> triton_normals(std::uint32_t first, std::uint32_t second) {
  const float radius = scalar::nvidia_sqrt(-2 * scalar::log(maximum(triton_uniform(first), 1e-7F)));
  const Pair<float> direction = cuda_math::sincos(0x1.921fb6p+2F * triton_uniform(second));
  return {scalar::fma(radius, direction.second, -0.0F),
          scalar::fma(radius, direction.first, -0.0F)};
}

}  // namespace shardrand::detail

namespace shardrand::triton {

template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE constexpr Block randint4x(Seed seed, Offset offset) {
  // The plus makes a number of HIP's threadIdx.x, which is an object.
  static_assert(std::is_integral_v<decltype(+seed)> && std::is_integral_v<decltype(+offset)>);
  using Counter = std::conditional_t<sizeof(+offset) == 8, std::uint64_t, std::uint32_t>;
  return philox(static_cast<std::uint64_t>(seed), 0, static_cast<Counter>(offset));
}

template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE constexpr std::uint32_t randint(Seed seed, Offset offset) {
  return randint4x(seed, offset)[0];
}

template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE Floats rand4x(Seed seed, Offset offset) {
  const Block words = randint4x(seed, offset);
  return {{detail::triton_uniform(words[0]), detail::triton_uniform(words[1]),
           detail::triton_uniform(words[2]), detail::triton_uniform(words[3])}};
}

template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE float rand(Seed seed, Offset offset) {
  return detail::triton_uniform(randint(seed, offset));
}

/// Triton's bits on an NVIDIA GPU, wherever this runs.
template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE Floats randn4x(Seed seed, Offset offset) {
  const Block words = randint4x(seed, offset);
  const detail::Pair<float> front = detail::triton_normals(words[0], words[1]);
  const detail::Pair<float> back = detail::triton_normals(words[2], words[3]);
  return {{front.first, front.second, back.first, back.second}};
}

template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE float randn(Seed seed, Offset offset) {
  const Block words = randint4x(seed, offset);
  return detail::triton_normals(words[0], words[1]).first;
}

}  // namespace shardrand::triton
