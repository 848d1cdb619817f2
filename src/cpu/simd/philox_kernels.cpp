// The kernels that run Philox.
#include <algorithm>

#include "cpu/simd/kernels.hpp"
#include "cpu/simd/targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/philox_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

#include "cpu/simd/target_lanes.inl"

#include "cpu/simd/philox_pass.inl"
#include "cpu/simd/uniforms.inl"

#include "cpu/simd/first_two_rounds.inl"
#include "cpu/simd/flash_pass.inl"

void set_philox(const AnySampler& sampler, Kernels* kernels) {
  kernels->philox = philox_pass;
  kernels->philox_of_counters = philox_of_counters;
  kernels->philox_of_keys = philox_of_keys;
  kernels->start_philox = start_philox;
  kernels->resume_philox = resume_philox;
  if (sampler.kind() == kind_of<UniformSampler<float>>(Samplers{})) {
    kernels->resume_and_sample = resume_and_sample_floats;
  } else if (sampler.kind() == kind_of<UniformSampler<double>>(Samplers{})) {
    kernels->resume_and_sample = resume_and_sample_doubles;
  }
  kernels->flash_mask = flash_pass;
  kernels->batch = lane_count;
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(set_philox);

void add_philox_kernels(const AnySampler& sampler, Kernels& kernels) {
  HWY_DYNAMIC_DISPATCH(set_philox)(sampler, &kernels);
}

}  // namespace shardrand::detail
#endif
