#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

#include "fit.hpp"
#include "helpers.hpp"
#include "shardrand/generator.hpp"

// The accuracy of the elementary functions, against the C library in higher precision. The figures
// in docs/streams.md are the bounds asserted here.
namespace {

namespace sr = shardrand;
namespace scalar = sr::detail::scalar;

/// The largest error over seeded arguments, in units of the result's last place.
template <class Real, class Ours, class Exact>
double worst_ulps(double low, double high, Ours ours, Exact exact) {
  std::mt19937_64 engine(1);
  double worst = 0;
  for (int trial = 0; trial < 100000; ++trial) {
    const auto x = static_cast<Real>(low + (high - low) * 0x1p-64 * static_cast<double>(engine()));
    const long double wanted = exact(static_cast<long double>(x));
    const auto size = static_cast<Real>(std::fabs(wanted));
    const long double ulp = std::nextafter(size, Real{INFINITY}) - size;
    const auto error = static_cast<double>(std::fabs(ours(x) - wanted) / ulp);
    if (!(error <= worst)) worst = error;
  }
  return worst;
}

template <class Real>
void expect_accurate_functions(double lowest_power, double highest_power) {
  const auto log = [](Real x) { return scalar::log(x); };
  const auto exp = [](Real x) { return scalar::exp(x); };
  const auto tan = [](Real x) { return scalar::fast_tan<Real>({}, x); };
  for (const double high : {1e-9, 1.0}) {
    EXPECT_LT(worst_ulps<Real>(high / 1e3, high, log, [](auto x) { return std::log(x); }), 1);
  }
  EXPECT_LT(worst_ulps<Real>(lowest_power, highest_power, exp, [](auto x) { return std::exp(x); }),
            1.1);
  for (const double low : {-1.57, 1.5707}) {
    EXPECT_LT(worst_ulps<Real>(low, 1.570796, tan, [](auto x) { return std::tan(x); }), 4);
  }
  EXPECT_EQ(log(1), 0);
  EXPECT_EQ(exp(0), 1);
  for (const Real x : {Real{1000}, Real{1e30F}, Real{INFINITY}}) {
    EXPECT_EQ(exp(x), INFINITY);
    EXPECT_EQ(exp(-x), 0);
  }
}

TEST(Math, Float32) { expect_accurate_functions<float>(-104, 88.7); }
TEST(Math, Float64) { expect_accurate_functions<double>(-745, 709.7); }

// An H100's, from torch-mojo-backend's tests/native/rng_golden.json, and a V100's, from
// PaddlePaddle's test_exponential_op.py.
TEST(Math, ExponentialsAreCloseToRealGpus) {
  const auto expect_close = [](std::uint64_t seed, double lambd, const std::vector<double>& real) {
    const auto size = static_cast<std::int64_t>(real.size());
    sr::Generator generator(sr::Gpu::named("v100"), seed);
    const auto ours = values_of(generator.draw(sr::Exponential{lambd}, sr::DType::float32, {size}));
    for (std::size_t i = 0; i < real.size(); ++i) EXPECT_NEAR(ours[i], real[i], 2e-6 / lambd);
  };
  expect_close(20260914, 1.5, {1.18505597, 0.0974996015, 0.747132540, 0.979817986, 0.201335251});
  expect_close(2021, 1, {0.80073667, 0.2249291, 0.07734892, 1.25392, 0.14013891, 0.45736602});
}

constexpr double largest_radius = 6.7638;  // sqrt(-2 log 2^-33)

// The radii are the same. Two products less than 2^-19 apart, a whole number of last places, are
// still at most 2^-19 = 1.9e-6 apart after rounding.
TEST(Math, PortableNormalsAreAlwaysWithin2em6OfNvidias) {
  float worst = 0;
  for (std::uint32_t phase = 0; phase <= 1U << 24; ++phase) {
    const auto hardware = scalar::nvidia_sincos(phase);
    const auto portable = scalar::ideal_sincos(phase);
    worst = std::max({worst, std::fabs(hardware.first - portable.first),
                      std::fabs(hardware.second - portable.second)});
  }
  EXPECT_LT(worst * largest_radius, 0x1p-19) << worst;
}

// A GPU refines the reciprocal in its float64 log from `rcp.approx`, whose bits are not known; we
// divide. This puts estimates with 20 fraction bits, up to one unit off, through the refinement.
TEST(Math, TheReciprocalEstimateRarelyChangesALog) {
  const char* asked = std::getenv("SHARDRAND_RCP_TRIALS");
  const std::int64_t trials = asked != nullptr ? std::atoll(asked) : 1'000'000;
  std::mt19937_64 engine(1);
  std::int64_t reciprocals = 0;
  std::int64_t logs = 0;
  for (std::int64_t trial = 0; trial < trials; ++trial) {
    const std::uint64_t bits = engine();
    const double u = std::fma(static_cast<double>(bits >> 11), 0x1p-53, 0x1p-54);
    const scalar::Scaled scaled = scalar::scale_near_one(u);
    const double divisor = scaled.significand + 1;
    const double estimate =
        scalar::from_bits(((scalar::to_bits(1 / divisor) >> 32) + (bits & 1)) << 32);
    const double error = std::fma(-divisor, estimate, 1);
    const double refined = std::fma(std::fma(error, error, error), estimate, estimate);
    if (refined == 1 / divisor) continue;
    ++reciprocals;
    logs += static_cast<int>(scalar::log(scaled, refined) != scalar::log(u));
  }
  std::printf("%jd trials changed %jd reciprocals and %jd logs\n", std::intmax_t{trials},
              std::intmax_t{reciprocals}, std::intmax_t{logs});
  EXPECT_GT(reciprocals, 0);
  EXPECT_LT(logs * 100'000, trials);
}

class SineFit : public testing::Test {
 protected:
  [[nodiscard]] std::vector<float> normals(sr::Math math, std::int64_t count) const {
    const std::vector<double> wide = values_of(
        sr::Generator({gpu_, math}, state_).draw(sr::Normal{}, sr::DType::float32, {count}));
    return {wide.begin(), wide.end()};
  }

  sr::Gpu gpu_ = sr::Gpu::named("nvidia:2:512");
  sr::State state_{5, 8};
};

TEST_F(SineFit, RecoversTheTableFromNormals) {
  const auto fitted = sr::fit_sine_table(gpu_, state_, normals(sr::Math::gpu, 20000));
  const auto built_in = sr::detail::sine_table();
  EXPECT_EQ(sha256(&fitted, sizeof fitted), sha256(&built_in, sizeof built_in));
}

TEST_F(SineFit, FailsUnlessEachRowIsUnique) {
  EXPECT_REFUSED(sr::fit_sine_table(gpu_, state_, normals(sr::Math::gpu, 100)), "tensor",
                 "one row");
  EXPECT_REFUSED(sr::fit_sine_table(gpu_, state_, normals(sr::Math::portable, 20000)), "tensor",
                 "got 0");
  EXPECT_REFUSED(sr::fit_sine_table(gpu_, {6, 8}, normals(sr::Math::gpu, 20000)), "tensor",
                 "this seed");
}

}  // namespace
