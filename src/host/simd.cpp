// The header's passes once more for each Highway target, where the compiler vectorises them.
#include "host/simd.hpp"

#include "cpu/simd/targets.hpp"
#include "shardrand/detail/host/passes.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::host::HWY_NAMESPACE {
namespace {

using plain::narrow_vectors;

#if HWY_TARGET == HWY_AVX3
// The recurrence is so quick here that prefetches would only queue up, and hold it back.
void prefetch(const void* /*memory*/, std::size_t /*offset*/) {}
#else
using plain::prefetch;
#endif

// A compiler vectorises the rounding to bfloat16, but not that to float16. Where the hardware
// cannot convert, Highway may truncate.
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SSE4
std::size_t narrow_vectors(const float* values, std::size_t count, Float16* out) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> floats;
  const hn::Rebind<hwy::float16_t, decltype(floats)> narrow;
  const hn::Rebind<std::uint16_t, decltype(floats)> bits;
  std::size_t done = 0;
  for (; done + hn::Lanes(floats) <= count; done += hn::Lanes(floats)) {
    hn::StoreU(hn::BitCast(bits, hn::DemoteTo(narrow, hn::LoadU(floats, values + done))), bits,
               &out[done].bits);
  }
  return done;
}
#endif

#include "shardrand/detail/host/twister.inl"

#include "shardrand/detail/host/cephes.inl"

#include "shardrand/detail/host/samplers.inl"

// Through a pointer, because Highway's first dispatch cannot return every type.
void select_for_target(const Sampler& sampler, Passes* passes) { *passes = passes_for(sampler); }

}  // namespace
}  // namespace shardrand::detail::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail::host {

HWY_EXPORT(select_for_target);

Passes select_passes(const Sampler& sampler) {
  Passes passes{};
  HWY_DYNAMIC_DISPATCH(select_for_target)(sampler, &passes);
  return passes;
}

}  // namespace shardrand::detail::host
#endif
