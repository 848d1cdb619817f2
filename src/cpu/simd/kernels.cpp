// The kernels of the samplers that yield floats and integers.
#include "cpu/simd/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "cpu/simd/targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

#include "cpu/simd/target_lanes.inl"

#include "cpu/simd/convert_pass.inl"
#include "cpu/simd/value_passes.inl"

#include "cpu/simd/normals.inl"

#include "cpu/simd/float_normals.inl"

#include "cpu/simd/bfloat16_normals.inl"

/// A range of 2^63 or more goes into 64 bits at most twice, so it needs no division.
struct WideIntegerSampler : Yields<std::uint64_t> {
  std::uint64_t low, range;

  SHARDRAND_LANE_FN U64 operator()(const U32* w) const {
    const U64 x = join_words(w[0], w[1]);
    return select(x < range, x, x - range) + low;
  }
};

void sample_words(const IntegerSampler<2>& sampler, const WordArray* by_word, std::uint32_t slots,
                  void* const* places, Stores stores) {
  if (sampler.range - 1 < INT64_MAX) return sample_words<>(sampler, by_word, slots, places, stores);
  sample_words(WideIntegerSampler{{}, sampler.low, sampler.range}, by_word, slots, places, stores);
}

#include "cpu/simd/sample_pass.inl"

void set_sampler(const AnySampler& sampler, Kernels* kernels) {
  visit_kind(Samplers{}, sampler.kind(), [&](auto tag) {
    using Sampler = typename decltype(tag)::Type;
    if constexpr (std::is_same_v<typename Sampler::Value, double>) {
      add_float64_kernels(sampler, *kernels);  // which need no conversion; see AnySampler
    } else {
      use_sampler<Sampler>(*kernels);
      kernels->convert = converter_to<typename Sampler::Value>(sampler.dtype());
    }
  });
#if SHARDRAND_VECTORS && HWY_NATIVE_FMA
  if (can_bracket(sampler)) {
    kernels->sample = sample_bfloat16_normals;
    kernels->resume_and_sample = resume_bfloat16_normals;
    kernels->interleave = interleave_pass<std::uint16_t>;
    kernels->convert = nullptr;
    kernels->value_size = sizeof(BFloat16);
  }
#endif
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(set_sampler);

Kernels select_kernels(const AnySampler& sampler) {
  Kernels kernels{};
  add_philox_kernels(sampler, kernels);
  HWY_DYNAMIC_DISPATCH(set_sampler)(sampler, &kernels);
  return kernels;
}

}  // namespace shardrand::detail
#endif
