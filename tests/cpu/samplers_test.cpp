#include <algorithm>
#include <cmath>
#include <functional>

#include "cases.hpp"
#include "cpu/simd/kernels.hpp"
#include "cpu/simd/on_target.hpp"
#include "helpers.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/engine.hpp"
#include "shardrand/keys.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;

constexpr std::uint32_t ones = 0xFFFFFFFF;
constexpr double pi = 3.14159265358979323846;
const sr::Gpu nvidia = sr::Gpu::named("a100");
const sr::Gpu amd = sr::Gpu::named("mi300x");

/// The first value that a draw's sampler makes of chosen words. Every SIMD target must agree.
template <class T = double>
T value_of(const sr::Draw& draw, const sr::Block& block) {
  const sr::detail::AnySampler& sampler = sr::detail::plan_of(draw).sampler();
  const T value = sampler.element<T>(block, 0);
  sr::detail::Words words;
  for (unsigned word = 0; word < 4; ++word) std::fill_n(words.by_word[word], 64, block[word]);
  for (const std::int64_t target : runnable_targets()) {
    const OnTarget chosen(target);
    const sr::detail::Kernels kernels = sr::detail::select_kernels(sampler);
    std::uint64_t values[64];
    std::uint64_t elements[64];
    void* places[4] = {values};
    kernels.sample(sampler, words, kernels.batch, places, sr::detail::Stores::cached);
    if (kernels.convert != nullptr) kernels.convert(values, kernels.batch, elements);
    sr::detail::visit_element_type(draw.dtype(), [&](auto tag) {
      typename decltype(tag)::Type element;
      std::memcpy(static_cast<void*>(&element), kernels.convert != nullptr ? elements : values,
                  sizeof element);
      EXPECT_EQ(sr::detail::number_cast<T>(element), value) << hwy::TargetName(target);
    });
  }
  return value;
}

template <class T = double, class Distribution>
T value_of(const Distribution& distribution, DType dtype, const sr::Block& block,
           const sr::Profile& profile = nvidia) {
  return value_of<T>(sr::Generator(profile, 0).draw(distribution, dtype, {1}), block);
}

TEST(Boundaries, UniformNeverReachesItsUpperBound) {
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float32, {{0}}), 0x1p-33);
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float32, {{0}}, amd), 0x1p-32);
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float32, {{0xFFFFFF7F}}), 1 - 0x1p-24);
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float32, {{0xFFFFFF80}}), 0);
  EXPECT_EQ(value_of(sr::Uniform{-3, 5}, DType::float32, {{ones}}), -3);
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float64, {{0, 0}}), 0x1p-54);
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float64, {{0, 0}}, amd), 0x1p-53);
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float64, {{ones, ones}}, amd), 0);
  EXPECT_EQ(value_of(sr::Uniform{}, DType::float64, {{0x1FFFFF, ones}}), 0);
}

template <class Narrow>
void expect_checked_after_rounding(double low, double high) {
  const auto round = [](double x) { return static_cast<float>(Narrow(static_cast<float>(x))); };
  const float range = round(round(high) - round(low));
  for (std::uint32_t below = 0; below < 1U << 25; below += below < 512 ? 64 : 1 << 15) {
    for (const std::uint32_t word : {0 - below, 0 - below - 256}) {
      const float u = std::fma(static_cast<float>(word), 0x1p-32F, 0x1p-33F);
      const float x = round(std::fma(u, range, round(low)));
      ASSERT_EQ(value_of(sr::Uniform{low, high}, sr::dtype_of<Narrow>, {{word}}),
                x == round(high) ? round(low) : x)
          << low << " to " << high << ", word " << word;
    }
  }
}

TEST(Boundaries, SixteenBitUniformsAreCheckedAfterRounding) {
  for (const auto& [low, high] : {std::pair{0.0, 1.0},
                                  {-2.5, 7.3},
                                  {-1.0, 0.0},
                                  {-3.0, -2.0},
                                  {-1000.0, 0.3},
                                  {-1e-6, 0.0},
                                  {2.5, 2.5},
                                  {0.0, 65504.0},
                                  {-65504.0, -65504.0},
                                  {1.0, 1.01}}) {
    expect_checked_after_rounding<sr::Float16>(low, high);
    expect_checked_after_rounding<sr::BFloat16>(low, high);
  }
  expect_checked_after_rounding<sr::BFloat16>(0, 0x1.fep127);

  for (const auto& [dtype, wrapped] : {std::pair{DType::bfloat16, 146U}, {DType::float16, 2775U}}) {
    const auto values = values_of(sr::Generator(nvidia, 0).draw(sr::Uniform{}, dtype, {4096}));
    EXPECT_EQ(values[wrapped], 0);
    EXPECT_LT(*std::max_element(values.begin(), values.end()), 1);
  }
}

TEST(Boundaries, AWordThatRoundsToOne) {
  const auto first = [](auto distribution) {
    return values_of(
        sr::Generator(nvidia, sr::State{0, 153885884}).draw(distribution, DType::float32, {1}))[0];
  };
  EXPECT_EQ(first(sr::Uniform{}), 0);
  EXPECT_EQ(first(sr::Normal{}), 0);
  EXPECT_EQ(first(sr::Exponential{}), 0x1p-24);
}

TEST(Boundaries, Normal) {
  sr::Engine engine(0, 0x2657d946360410e1, 0x6b4fb1c05ffda914);
  const sr::Block found{{engine(), engine()}};
  ASSERT_EQ(found[0], 0U);
  const sr::Block quarter_turn_on{{0, found[1] + (1U << 30)}};
  EXPECT_NEAR(std::hypot(value_of(sr::Normal{}, DType::float32, found),
                         value_of(sr::Normal{}, DType::float32, quarter_turn_on)),
              6.7637, 1e-4);
  EXPECT_NEAR(value_of(sr::Normal{}, DType::float64, {{0, 0, 0, 1U << 30}}),
              std::sqrt(108 * std::log(2)), 1e-14);
  for (const sr::Gpu& gpu : {nvidia, amd}) {
    EXPECT_EQ(value_of(sr::Normal{3, 2}, DType::float32, {{ones, 12345}}, gpu), 3);
    EXPECT_EQ(value_of(sr::Normal{3, 2}, DType::float64, {{0x1FFFFF, ones, 1, 2}}, gpu), 3);
    for (const std::uint32_t angle : {0U, 1U << 31, ones}) {
      EXPECT_NEAR(value_of(sr::Normal{}, DType::float32, {{0, angle}}, gpu), 0, 4e-6);
    }
  }
}

TEST(Boundaries, LogNormal) {
  const sr::Block top{{0, 1U << 30}};
  EXPECT_EQ(value_of(sr::LogNormal{0, 1}, DType::float32, {{ones}}), 1);
  EXPECT_NEAR(value_of(sr::LogNormal{0, 1}, DType::float32, top),
              std::exp(std::sqrt(66 * std::log(2))), 1e-3);
  EXPECT_EQ(value_of(sr::LogNormal{0, 20}, DType::float32, top), INFINITY);
  EXPECT_EQ(value_of(sr::LogNormal{0, 2}, DType::float16, top), INFINITY);
  EXPECT_EQ(value_of(sr::LogNormal{0, 20}, DType::float32, {{0, 3U << 30}}), 0);
}

TEST(Boundaries, ExponentialIsNeverZero) {
  EXPECT_EQ(value_of(sr::Exponential{}, DType::float16, {{ones}}), 0x1p-24);
  EXPECT_EQ(value_of(sr::Exponential{4}, DType::float32, {{0xFFFFFF00}}), 0x1p-26);
  EXPECT_EQ(value_of(sr::Exponential{}, DType::float64, {{0x1FFFFF, ones}}), 0x1p-53);
  // NVIDIA's log2 of 2^-33 is rounded toward zero, from just above -33.
  EXPECT_EQ(value_of(sr::Exponential{}, DType::float32, {{0}}),
            std::nextafter(33.0F, 0.0F) * std::log(2.0F));
  EXPECT_NEAR(value_of(sr::Exponential{}, DType::float32, {{0}}, {nvidia, sr::Math::portable}),
              33 * std::log(2), 2e-6);
  EXPECT_NEAR(value_of(sr::Exponential{}, DType::float64, {{0, 0}}), 54 * std::log(2), 1e-14);
}

TEST(Boundaries, TheExponentialOfPyTorch216KeepsBothTails) {
  for (const sr::Gpu& gpu : {nvidia, amd}) {
    const auto at = [&](std::uint32_t word, DType dtype = DType::float32) {
      return value_of(sr::Exponential{2}, dtype, {{word}}, {gpu, sr::Torch(2, 16)});
    };
    EXPECT_EQ(at(0), 0x1p-34);
    for (const std::uint32_t word : {1U, 0xFFFFFEU, 0xFFFFFFU, 1U << 31, ones - 1, ones}) {
      const double exact = -std::log1p(-(word + 0.5) * 0x1p-32) / 2;
      EXPECT_NEAR(at(word), exact,
                  word < 0xFFFFFF ? exact * 0x1p-22 : std::max(exact, 1.0) * 0x1p-22)
          << word;
    }
    EXPECT_EQ(value_of(sr::Exponential{}, DType::float16, {{0}}, {gpu, sr::Torch(2, 16)}), 0x1p-24);
    EXPECT_EQ(at(0, DType::bfloat16), 0x1p-34);
  }
}

TEST(Boundaries, EfficientAttentionKeepsUniformsAboveP) {
  const auto keeps = [](double p, std::uint32_t word) {
    const sr::AttentionMask mask{p, sr::AttentionKernel::efficient};
    return value_of(sr::Generator(nvidia, 0).draw(mask, DType::boolean, {1, 1, 1, 1}), {{word}});
  };
  EXPECT_EQ(keeps(0, 0), 1);
  EXPECT_EQ(keeps(0.5, 0x80000080), 0);  // rounds down to a half
  EXPECT_EQ(keeps(0.5, 0x80000081), 1);
  EXPECT_EQ(keeps(1 - 0x1p-24, 0xFFFFFF7F), 0);
  EXPECT_EQ(keeps(1 - 0x1p-24, ones), 1);
}

TEST(Boundaries, CauchyStaysFinite) {
  const double edge = std::tan(static_cast<double>(static_cast<float>(pi) * (0.5F - 0x1p-23F)));
  const sr::Profile portable{nvidia, sr::Math::portable};
  EXPECT_NEAR(value_of(sr::Cauchy{}, DType::float32, {{ones}}, portable), edge, 1);
  EXPECT_NEAR(value_of(sr::Cauchy{}, DType::float32, {{0}}, portable), -edge, 1);
  // The hardware's cosine is good to 2^-21 at best, which is all that is left of it here.
  EXPECT_NEAR(1 / value_of(sr::Cauchy{}, DType::float32, {{ones}}), 1 / edge, 0x1p-22);
  EXPECT_NEAR(1 / value_of(sr::Cauchy{}, DType::float32, {{0}}), -1 / edge, 0x1p-22);
  EXPECT_EQ(value_of(sr::Cauchy{7, 2}, DType::float32, {{1U << 31}}), 7);
  EXPECT_NEAR(value_of(sr::Cauchy{}, DType::float64, {{0x1FFFFF, ones}}) / std::tan(pi / 2), 1,
              1e-15);
}

TEST(Boundaries, Geometric) {
  EXPECT_EQ(value_of(sr::Geometric{0.3}, DType::int32, {{0}}), 65);
  EXPECT_EQ(value_of(sr::Geometric{0.3}, DType::int32, {{0xFFFFFF00}}), 1);
  EXPECT_EQ(value_of(sr::Geometric{0.3}, DType::int32, {{ones}}), 0);  // as in PyTorch
  EXPECT_EQ(value_of(sr::Geometric{0.01}, DType::uint8, {{0}}), 2276 % 256);
  EXPECT_EQ(value_of(sr::Geometric{1e-12}, DType::int32, {{0}}, amd), INT32_MAX);
  EXPECT_NEAR(value_of(sr::Geometric{1e-12}, DType::float64, {{0, 0}}),
              54 * std::log(2) / -std::log1p(-1e-12), 1);
}

TEST(Boundaries, BernoulliAndDropoutCompareStrictly) {
  EXPECT_EQ(value_of(sr::Bernoulli{0}, DType::boolean, {{0}}), 0);
  EXPECT_EQ(value_of(sr::Bernoulli{1}, DType::boolean, {{0xFFFFFF00}}), 1);
  EXPECT_EQ(value_of(sr::Bernoulli{1}, DType::boolean, {{ones}}), 0);  // as in PyTorch
  EXPECT_EQ(value_of(sr::Bernoulli{0.5}, DType::int64, {{0x7FFFFF80}}), 1);
  EXPECT_EQ(value_of(sr::Bernoulli{0.5}, DType::int64, {{0x80000000}}), 0);
  // 1 - 0.3 lies just above the float that this word gives, and rounds to it.
  EXPECT_EQ(value_of(sr::DropoutMask{0.3}, DType::float32, {{0xB3333300}}), 0);
  EXPECT_EQ(value_of(sr::DropoutMask{0.3}, DType::float64, {{0xB3333300}}), 1);
}

TEST(Boundaries, IntegersAreTheRemainder) {
  cases::Dice dice(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const std::uint64_t power = 1ULL << dice.between(0, 63);
    const std::uint64_t range =
        dice.one_in(2) ? power + dice.bits() % 2 : power + dice.bits() % power;
    const std::uint64_t limit = range < 1U << 28 ? UINT32_MAX : UINT64_MAX;
    const std::uint64_t multiple = (dice.bits() & limit) / range * range;
    const std::uint64_t x =
        dice.one_of<std::uint64_t>({0, limit, multiple, multiple - 1, dice.bits()}) & limit;
    const sr::Block block{{static_cast<std::uint32_t>(limit == UINT32_MAX ? x : x >> 32),
                           static_cast<std::uint32_t>(x)}};
    const auto from_lowest = [](std::uint64_t n) {
      return static_cast<std::int64_t>(n ^ 1ULL << 63);
    };
    ASSERT_EQ(
        value_of<std::int64_t>(sr::RandInt{INT64_MIN, from_lowest(range)}, DType::int64, block),
        from_lowest(x % range))
        << x << " mod " << range;
  }
}

TEST(Boundaries, IntegerRangesFollowTheDType) {
  const sr::Block all{{ones, ones}};
  EXPECT_EQ(value_of<std::int64_t>(sr::Random{}, DType::int64, all), INT64_MAX);
  EXPECT_EQ(value_of(sr::Random{}, DType::int32, all), INT32_MAX);
  EXPECT_EQ(value_of(sr::Random{}, DType::int8, all), 127);
  EXPECT_EQ(value_of(sr::Random{}, DType::float16, {{2048}}), 2048);
  EXPECT_EQ(value_of(sr::Random{}, DType::float16, {{2049}}), 0);
  EXPECT_EQ(value_of(sr::RandInt{INT64_MIN, {}}, DType::int64, all), -1);
  EXPECT_EQ(value_of(sr::RandInt{250, {}}, DType::uint8, {{5}}), 255);
  // bfloat16 steps by 4 here: 513 and 514 would round down to 512, and 999 up to 1000.
  EXPECT_EQ(value_of(sr::RandInt{513, 1000}, DType::bfloat16, {{0}}), 516);
  EXPECT_EQ(value_of(sr::RandInt{513, 1000}, DType::bfloat16, {{479}}), 996);
  EXPECT_EQ(value_of(sr::RandInt{513, 1000}, DType::bfloat16, {{480}}), 516);
}

TEST(Boundaries, KeysUseLowBits) {
  const auto keyed = [](auto distribution, DType dtype, const sr::Block& block) {
    return value_of(sr::draw(sr::Key{}, distribution, dtype, {1}), block);
  };
  EXPECT_EQ(keyed(sr::Uniform{}, DType::float32, {{0xFF000000}}), 0);
  EXPECT_EQ(keyed(sr::Uniform{}, DType::float32, {{ones}}), 1 - 0x1p-24);
  EXPECT_EQ(keyed(sr::Uniform{}, DType::float64, {{ones, ones}}), 1 - 0x1p-53);
  EXPECT_EQ(keyed(sr::Uniform{100, 101}, DType::bfloat16, {{ones}}), 101);  // as in PyTorch
  EXPECT_NEAR(keyed(sr::Normal{}, DType::float32, {{0, 0}}), 6.7637, 1e-4);
  EXPECT_NEAR(keyed(sr::Normal{}, DType::float64, {{0, 0, 0, 0}}), std::sqrt(130 * std::log(2)),
              1e-14);
  EXPECT_EQ(keyed(sr::Normal{}, DType::float64, {{ones, ones, 1, 2}}), 0);
}

using Cdf = std::function<double(double)>;

/// Kolmogorov and Smirnov's test at the 0.1% level; for a discrete law it is conservative. A law
/// of whole numbers has a `step` of 1. The distance is taken on both sides of each jump.
testing::AssertionResult fits(std::vector<double> values, const Cdf& cdf, double step = 0) {
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (auto same = values.begin(); same != values.end();) {
    const auto above = std::upper_bound(same, values.end(), *same);
    for (const auto& [seen, expected] : {std::pair{same - values.begin(), cdf(*same - step)},
                                         {above - values.begin(), cdf(*same)}}) {
      if (std::isnan(expected)) return testing::AssertionFailure() << *same << " cannot occur";
      distance = std::max(distance, std::fabs(static_cast<double>(seen) / count - expected));
    }
    same = above;
  }
  if (distance * std::sqrt(count) < 1.95) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the distance is " << distance;
}

testing::AssertionResult fits(const sr::Draw& draw, const Cdf& cdf, double step = 0) {
  return fits(values_of(draw), cdf, step);
}

double normal(double x) { return std::erfc((1 - x) / 2 / std::sqrt(2)) / 2; }
double three_in_ten(double x) { return x < 0 ? 0 : x < 1 ? 0.7 : 1; }

TEST(GoodnessOfFit, FailsForConstants) {
  for (const double constant : {0.0, 1.0}) {
    EXPECT_FALSE(fits(std::vector(1000, constant), three_in_ten, 1)) << constant;
  }
  for (const double constant : {-1e30, 1.0, 1e30, std::nan("")}) {
    EXPECT_FALSE(fits(std::vector(1000, constant), normal)) << constant;
  }
}

TEST(GoodnessOfFit, OfEachDistribution) {
  const Cdf uniform = [](double x) { return (x + 1) / 4; };
  for (const DType dtype : {DType::float32, DType::float64}) {
    const sr::Shape shape{30000};
    for (const sr::Profile& profile : {sr::Profile{sr::Gpu::named("nvidia:2:512")},
                                       {sr::Gpu::named("nvidia:2:512"), sr::Math::portable},
                                       {sr::Gpu::named("nvidia:2:512"), sr::Torch(2, 16)},
                                       {sr::Gpu::named("amd:2:512")}}) {
      sr::Generator generator(profile, 1);
      const auto draw = [&](auto distribution) {
        return generator.draw(distribution, dtype, shape);
      };
      const double largest = dtype == DType::float32 ? 0x1p24 : 0x1p53;
      EXPECT_TRUE(fits(draw(sr::Uniform{-1, 3}), uniform));
      EXPECT_TRUE(fits(draw(sr::Normal{1, 2}), normal));
      EXPECT_FALSE(fits(draw(sr::Normal{1, 2.2}), normal));
      EXPECT_TRUE(fits(draw(sr::LogNormal{1, 2}), [&](double x) { return normal(std::log(x)); }));
      EXPECT_TRUE(fits(draw(sr::Exponential{3}), [](double x) { return -std::expm1(-3 * x); }));
      EXPECT_TRUE(
          fits(draw(sr::Cauchy{1, 2}), [](double x) { return std::atan((x - 1) / 2) / pi + 0.5; }));
      EXPECT_TRUE(fits(
          draw(sr::Geometric{0.2}), [](double x) { return 1 - std::pow(0.8, x); }, 1));
      EXPECT_TRUE(fits(draw(sr::Bernoulli{0.3}), three_in_ten, 1));
      EXPECT_TRUE(fits(draw(sr::DropoutMask{0.7}), three_in_ten, 1));
      EXPECT_TRUE(fits(
          draw(sr::RandInt{-5, 15}), [](double x) { return (x + 6) / 20; }, 1));
      EXPECT_TRUE(fits(draw(sr::Random{}), [&](double x) { return x / largest; }));
    }
    EXPECT_TRUE(fits(sr::draw(sr::Key{1}, sr::Uniform{-1, 3}, dtype, shape), uniform));
    EXPECT_TRUE(fits(sr::draw(sr::Key{1}, sr::Normal{1, 2}, dtype, shape), normal));
  }
}

}  // namespace
