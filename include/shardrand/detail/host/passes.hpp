#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

#include "shardrand/detail/base/fused.hpp"
#include "shardrand/detail/host/sampler.hpp"
#include "shardrand/detail/values/convert.hpp"
#include "shardrand/detail/values/scalar.hpp"

// Precedes a short loop that should become vectors. g++ would unroll it first, and then fail to.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define SHARDRAND_VECTOR_LOOP _Pragma("GCC unroll 1")
#else
#define SHARDRAND_VECTOR_LOOP
#endif

// The passes are plain loops that a compiler can vectorise. They are compiled here with the user's
// flags, and in the CPU back end once more for each SIMD target. They follow the rule of lanes.hpp:
// every fused multiply-add is written out, and no bare product feeds an addition.
namespace shardrand::detail::host::plain {

/// A SIMD target rounds the leading values to 16 bits by its own means, and returns how many.
template <class Element>
std::size_t narrow_vectors(const float* /*values*/, std::size_t /*count*/, Element* /*out*/) {
  return 0;
}

/// The address may lie beyond the memory's end.
inline void prefetch([[maybe_unused]] const void* memory, [[maybe_unused]] std::size_t offset) {
#ifdef __GNUC__
  __builtin_prefetch(bit_cast<const void*>(bit_cast<std::uintptr_t>(memory) + offset));
#endif
}

#include "shardrand/detail/host/twister.inl"

#include "shardrand/detail/host/cephes.inl"

#include "shardrand/detail/host/samplers.inl"

}  // namespace shardrand::detail::host::plain
