// The kernels of the samplers that yield doubles.
#include <type_traits>

#include "cpu/simd/kernels.hpp"
#include "cpu/simd/targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/float64_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// A word's lanes make two vectors of doubles, and more of those would not fit the registers.
#define SHARDRAND_VECTORS_OF_WORDS 2

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

#include "cpu/simd/target_lanes.inl"

#include "cpu/simd/uniforms.inl"
#include "cpu/simd/value_passes.inl"

#include "cpu/simd/normals.inl"

void sample_words(const UniformSampler<double>& sampler, const WordArray* by_word,
                  std::uint32_t slots, void* const* places, Stores stores) {
  sample_words(DoubleUniformSampler{{}, sampler}, by_word, slots, places, stores);
}

#include "cpu/simd/double_logarithms.inl"

#include "cpu/simd/sample_pass.inl"

void set_float64(const AnySampler& sampler, Kernels* kernels) {
  visit_kind(Samplers{}, sampler.kind(), [kernels](auto tag) {
    using Sampler = typename decltype(tag)::Type;
    if constexpr (std::is_same_v<typename Sampler::Value, double>) use_sampler<Sampler>(*kernels);
  });
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(set_float64);

void add_float64_kernels(const AnySampler& sampler, Kernels& kernels) {
  HWY_DYNAMIC_DISPATCH(set_float64)(sampler, &kernels);
}

}  // namespace shardrand::detail
#endif
