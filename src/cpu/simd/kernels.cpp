#include "cpu/simd/kernels.hpp"

#include <cstddef>
#include <cstdint>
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

#include "cpu/simd/philox_pass.inl"

#include "cpu/simd/copy_passes.inl"
#include "cpu/simd/first_two_rounds.inl"
#include "cpu/simd/value_passes.inl"

template <class Sampler>
Kernels kernels_for(DType dtype) {
  using Value = typename Sampler::Value;
  Kernels kernels{};
  kernels.philox = philox_pass;
  kernels.philox_of_counters = philox_of_counters;
  kernels.philox_of_keys = philox_of_keys;
  kernels.start_philox = start_philox;
  kernels.resume_philox = resume_philox;
  if constexpr (std::is_same_v<Sampler, UniformSampler<float>>) {
    kernels.resume_and_sample = resume_and_sample_uniforms;
  }
  kernels.sample = sample_pass<Sampler>;
  kernels.interleave = interleave_pass<Value>;
  kernels.convert = converter_to<Value>(dtype);
  visit_size(size_of(facts(dtype).part),
             [&kernels](auto tag) { kernels.pick = pick_pass<typename decltype(tag)::Type>; });
  kernels.batch = lane_count;
  kernels.value_size = sizeof(Value);
  for (unsigned place = 0; place < Sampler::places; ++place) {
    kernels.words_of_place[place] = ((1U << Sampler::words) - 1)
                                    << (place / Sampler::values * Sampler::words);
  }
  return kernels;
}

template <class... Sampler>
Kernels kernels_among(TypeList<Sampler...> /*list*/, const AnySampler& sampler) {
  static constexpr Kernels (*by_kind[])(DType) = {kernels_for<Sampler>...};
  return by_kind[sampler.kind()](sampler.dtype());
}

// Through a pointer, because Highway's first dispatch cannot return every type.
void select_for_target(const AnySampler& sampler, Kernels* kernels) {
  *kernels = kernels_among(Samplers{}, sampler);
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(select_for_target);

Kernels select_kernels(const AnySampler& sampler) {
  Kernels kernels{};
  HWY_DYNAMIC_DISPATCH(select_for_target)(sampler, &kernels);
  return kernels;
}

}  // namespace shardrand::detail
#endif
