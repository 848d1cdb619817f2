// The shortcuts that NVIDIA's kernels take to a radius, at every input, by the hardware's models.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "gpu/bracketed_normal.hpp"
#include "instruments/gpu/special_functions.hpp"

namespace shardrand::detail::gpu {
namespace {

// Under the sanitizers, a sample shows all that they can.
#ifdef SHARDRAND_SANITIZED
constexpr std::uint32_t step = 101;
#else
constexpr std::uint32_t step = 1;
#endif

TEST(Radius, TheBracketHoldsItForEveryUniform) {
  for (std::uint32_t number = 0; number < OfUniforms::inputs; number += step) {
    const float u = OfUniforms::input(number);
    if (!RadiusBracket::of(u).holds(scalar::radius<float>(u))) FAIL() << std::hexfloat << u;
  }
}

// Every step scales exactly by powers of 4, so two binades stand for all the squares of a radius.
TEST(Radius, TheShortRootIsCorrectlyRounded) {
  const auto root = scalar::short_sqrt<scalar::nvidia_rsqrt>;
  for (std::uint32_t bits = scalar::to_bits(1.0F); bits < scalar::to_bits(4.0F); bits += step) {
    const float square = scalar::from_bits(bits);
    if (root(square) != std::sqrt(square)) FAIL() << std::hexfloat << square;
  }
  EXPECT_EQ(scalar::to_bits(root(-0.0F)), scalar::to_bits(-0.0F));
}

template <class Narrow>
void expect_exact_normals(float mean, float std) {
  const scalar::NormalSampler<float> exact{{}, {Vendor::nvidia, Math::gpu, false}, mean, std};
  ASSERT_TRUE(BracketedNormalSampler<Narrow>::replaces(exact));
  const BracketedNormalSampler<Narrow> bracketed(exact);
  std::mt19937 random;
  for (int trial = 0; trial < 40'000; ++trial) {
    // Uniforms near 1 have the widest brackets, and 1 itself has a radius of -0.
    const std::uint32_t words[] = {~(low_half(random()) >> trial % 32), low_half(random())};
    Narrow values[2][1];
    bracketed([&](unsigned /*block*/) { return Block{{words[0], words[1]}}; }, values);
    ASSERT_EQ(values[0][0].bits, Narrow(exact(words).first).bits) << words[0] << " " << words[1];
    ASSERT_EQ(values[1][0].bits, Narrow(exact(words).second).bits) << words[0] << " " << words[1];
  }
}

TEST(Radius, BracketedNormalsRoundAsExactOnesDo) {
  for (const float mean : {0.0F, -0.0F, -0.7F}) {
    for (const float std : {1.0F, 0.02F, 0.0F, 0x1.1p-90F, 0x1.fp89F}) {
      SCOPED_TRACE(testing::Message() << "mean " << mean << ", std " << std);
      expect_exact_normals<BFloat16>(mean, std);
      expect_exact_normals<Float16>(mean, std);
    }
  }
}

}  // namespace
}  // namespace shardrand::detail::gpu
