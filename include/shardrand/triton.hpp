#pragma once

#include <cstdint>
#include <type_traits>

#include "shardrand/detail/values/scalar.hpp"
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

namespace shardrand::detail::scalar {
#define SHARDRAND_LANE_FN SHARDRAND_HOST_DEVICE inline
#include "shardrand/detail/values/triton.inl"
#undef SHARDRAND_LANE_FN
}  // namespace shardrand::detail::scalar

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
  return {{detail::scalar::triton_uniform(words[0]), detail::scalar::triton_uniform(words[1]),
           detail::scalar::triton_uniform(words[2]), detail::scalar::triton_uniform(words[3])}};
}

template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE float rand(Seed seed, Offset offset) {
  return detail::scalar::triton_uniform(randint(seed, offset));
}

/// Triton's bits on an NVIDIA GPU, wherever this runs.
template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE Floats randn4x(Seed seed, Offset offset) {
  const Block words = randint4x(seed, offset);
  const detail::Pair<float> front = detail::scalar::triton_normals(words[0], words[1]);
  const detail::Pair<float> back = detail::scalar::triton_normals(words[2], words[3]);
  return {{front.first, front.second, back.first, back.second}};
}

template <class Seed, class Offset>
SHARDRAND_HOST_DEVICE float randn(Seed seed, Offset offset) {
  const Block words = randint4x(seed, offset);
  return detail::scalar::triton_normals(words[0], words[1]).first;
}

}  // namespace shardrand::triton
