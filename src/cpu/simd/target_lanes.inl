// The lanes of one Highway target, and the library's arithmetic over them. Include this inside
// shardrand::detail::HWY_NAMESPACE.

// Forced inlining of instrumented or unoptimised code makes functions that take minutes to compile.
#if HWY_IS_DEBUG_BUILD
#define SHARDRAND_LANE_FN HWY_ATTR inline
#else
#define SHARDRAND_LANE_FN HWY_ATTR HWY_INLINE
#endif
#define SHARDRAND_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

#if SHARDRAND_VECTORS

#include "cpu/simd/vector_lanes.inl"

#include "cpu/simd/mixed_lanes.inl"

#include "shardrand/detail/values/math.inl"

#include "shardrand/detail/values/nvidia_interpolator.inl"
#include "shardrand/detail/values/nvidia_sine.inl"

#include "shardrand/detail/values/nvidia_functions.inl"

#include "shardrand/detail/values/variates.inl"

#include "shardrand/detail/values/samplers.inl"

#include "shardrand/detail/values/cuda_math.inl"

#include "shardrand/detail/values/binomial.inl"
#include "shardrand/detail/values/gamma.inl"
#include "shardrand/detail/values/poisson.inl"

#include "shardrand/detail/plan/pairings.inl"

#else

using namespace scalar;

inline constexpr std::uint32_t lane_count = 1;

template <class T>
T load(const T* from) {
  return *from;
}
template <class T>
void store(T x, T* to, Stores /*stores*/ = Stores::cached) {
  *to = x;
}
inline U64 join_words(U32 high, U32 low) { return join(high, low); }

#endif
