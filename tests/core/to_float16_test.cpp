// Which draws an AMD GPU may round once. tests/gpu/hip/check_arithmetic.py reads the instructions.
#include <gtest/gtest.h>

#include "shardrand/generator.hpp"

namespace shardrand::detail {
namespace {

template <class Sampler, class Distribution>
Sampler sampler_for(const Distribution& distribution, DType dtype) {
  const Draw draw = Generator(Gpu::named("mi300x"), 0).draw(distribution, dtype, {4});
  return plan_of(draw).sampler().as<Sampler>();
}

TEST(ToFloat16, MarksSamplersWhoseFmaMeetsTheCast) {
  using namespace scalar;
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    const bool expected = dtype == DType::float16;
    const auto normal = sampler_for<NormalSampler<float>>(Normal{}, dtype);
    EXPECT_EQ(normal.arithmetic.to_float16, expected);
    EXPECT_EQ(sampler_for<NarrowUniformSampler>(Uniform{}, dtype).arithmetic.to_float16, expected);
    EXPECT_EQ(sampler_for<CauchySampler<float>>(Cauchy{}, dtype).arithmetic.to_float16, expected);
    EXPECT_EQ(sampler_for<ExponentialSampler<float>>(Exponential{}, dtype).arithmetic.to_float16,
              expected);
  }
  EXPECT_TRUE(sampler_for<NormalSampler<float>>(Normal{}, DType::complex32).arithmetic.to_float16);
  EXPECT_FALSE(sampler_for<NormalSampler<float>>(Normal{}, DType::float32).arithmetic.to_float16);
}

TEST(ToFloat16, ALogNormalsExponentStaysAFloat) {
  const auto sampler = sampler_for<scalar::LogNormalSampler<float>>(LogNormal{}, DType::float16);
  EXPECT_FALSE(sampler.normal.arithmetic.to_float16);
}

}  // namespace
}  // namespace shardrand::detail
