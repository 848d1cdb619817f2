#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "cpu/simd/kernels.hpp"
#include "cpu/simd/on_target.hpp"
#include "helpers.hpp"

namespace shardrand::detail {
namespace {

// Of MUFU.SIN over the first quadrant, ends included, as captured on an RTX 4070 and published at
// github.com/edmcman/nvdisasm-re (research/mufu/sin-fit/capture.json).
constexpr const char* captured = "1beb8582724d4e7a0454f717d665968ad8e25a54920b0f5caec8b80c5552a051";
constexpr std::uint32_t phase_count = (1U << 23) + 1;

TEST(NvidiaSine, MatchesARealGpuAtEveryPhase) {
  std::vector<float> sines(phase_count);
  for (std::uint32_t phase = 0; phase < phase_count; ++phase) {
    sines[phase] = scalar::nvidia_sincos(phase).first;
  }
  EXPECT_EQ(sha256(sines), captured);
}

/// Each float that a word can round to, by the word that is exactly it, and then the largest word.
class EveryWord {
 public:
  std::uint32_t next() {
    const std::uint32_t word = word_;
    done_ = word == UINT32_MAX;
    const std::uint32_t step = word < 1 << 24 ? 1 : 1U << (8 - __builtin_clz(word));
    word_ = word > UINT32_MAX - step ? UINT32_MAX : word + step;
    return word;
  }
  [[nodiscard]] bool done() const { return done_; }

 private:
  std::uint32_t word_ = 0;
  bool done_ = false;
};

/// A sampler's kernels on each target, for one dtype.
template <class Element>
class Forms {
 public:
  template <class Sampler>
  explicit Forms(const Sampler& sampler) : any_(sampler, dtype_of<Element>) {
    for (const std::int64_t target : runnable_targets()) {
      const OnTarget chosen(target);
      forms_.emplace_back(target, select_kernels(any_));
    }
  }

  /// Whether all give `expected` for the first words of each block. A sampler with two values must
  /// give each of them alone too.
  template <class Value, int Values>
  testing::AssertionResult give(const Words& words, const Value (&expected)[Values][tile_slots],
                                bool on_slow_targets) const {
    Element rounded[Values][tile_slots];
    for (int side = 0; side < Values; ++side) {
      std::transform(expected[side], std::end(expected[side]), rounded[side],
                     to_element<Element, Value>);
    }
    for (const auto& [target, kernels] : forms_) {
      // Without fused multiply-adds, a target takes many times as long.
      if ((target & (HWY_SSE4 | HWY_EMU128 | HWY_SCALAR)) != 0 && !on_slow_targets) continue;
      for (unsigned sides = 1; sides < 1U << Values; ++sides) {
        Value values[2][tile_slots];
        void* const places[4] = {(sides & 1) != 0 ? values[0] : nullptr,
                                 (sides & 2) != 0 ? values[1] : nullptr};
        kernels.sample(any_, words, tile_slots, places, Stores::cached);
        for (int side = 0; side < Values; ++side) {
          const void* actual = places[side];
          if (actual == nullptr) continue;
          Element converted[tile_slots];
          if (kernels.convert != nullptr) {
            kernels.convert(actual, tile_slots, converted);
            actual = converted;
          }
          // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what counts
          if (std::memcmp(actual, rounded[side], sizeof converted) == 0) continue;
          return testing::AssertionFailure()
                 << hwy::TargetName(target) << ", " << to_string(any_.dtype()) << ", sides "
                 << sides << ", from word " << words.by_word[0][0];
        }
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  AnySampler any_;
  std::vector<std::pair<std::int64_t, Kernels>> forms_;
};

template <class Sampler>
void define(const Sampler& sampler, const Words& words,
            typename Sampler::Value (&values)[Sampler::values][tile_slots]) {
  for (std::uint32_t slot = 0; slot < tile_slots; ++slot) {
    std::uint32_t block[4];
    for (int word = 0; word < 4; ++word) block[word] = words.by_word[word][slot];
    const auto result = sampler(block);
    if constexpr (Sampler::values == 2) {
      values[0][slot] = result.first;
      values[1][slot] = result.second;
    } else {
      values[0][slot] = result;
    }
  }
}

/// Holds every target's floats and bfloat16 values to the scalar definition, over every `stride`-th
/// tile of all radii and angles. That reaches each phase which an angle can have.
template <class Sampler = scalar::NormalSampler<float>>
void expect_the_definition(const Sampler& sampler, unsigned stride) {
  const Forms<float> floats(sampler);
  const Forms<BFloat16> halves(sampler);
  const auto words = std::make_unique<Words>();
  float expected[Sampler::values][tile_slots];
  EveryWord every;
  for (unsigned tile = 0; !every.done(); ++tile) {
    for (std::uint32_t& word : words->by_word[0]) word = every.next();
    if (tile % stride != 0 && !every.done()) continue;
    for (std::uint32_t slot = 0; slot < tile_slots; ++slot) {
      words->by_word[1][slot] = words->by_word[0][slot ^ 1];
    }
    define(sampler, *words, expected);
    const bool on_slow_targets = tile / stride % 256 == 0;
    ASSERT_TRUE(floats.give(*words, expected, on_slow_targets));
    if (std::is_same_v<Sampler, scalar::NormalSampler<float>>) {
      ASSERT_TRUE(halves.give(*words, expected, on_slow_targets));
    }
  }
}

/// Likewise over random blocks. The first tile has the words at both ends of their range instead.
template <class Element, class Sampler>
void expect_the_definition_at_random(const Sampler& sampler, unsigned tiles) {
  const Forms<Element> forms(sampler);
  const auto words = std::make_unique<Words>();
  typename Sampler::Value expected[Sampler::values][tile_slots];
  constexpr std::uint32_t ends[] = {0, 1 << 21 | 1, 0x1FFFFE, UINT32_MAX};
  for (unsigned tile = 0; tile < tiles; ++tile) {
    for (std::uint32_t slot = 0; slot < tile_slots; ++slot) {
      const Block block = philox(1, tile, slot);
      for (unsigned word = 0; word < 4; ++word) {
        words->by_word[word][slot] =
            tile == 0 ? ends[slot >> 2 * word & 3] ^ slot >> 8 : block[word];
      }
    }
    define(sampler, *words, expected);
    ASSERT_TRUE(forms.give(*words, expected, tile % 64 == 0));
  }
}

constexpr Arithmetic arithmetics[] = {{Vendor::nvidia, Math::gpu, false},
                                      {Vendor::nvidia, Math::portable, false},
                                      {Vendor::amd, Math::gpu, false}};

#ifdef NDEBUG
constexpr unsigned thorough = 1;
#else
constexpr unsigned thorough = 61;  // instrumented code would take minutes
#endif

TEST(Normals, ExactOnesAreTheDefinitionsForEveryRadiusAndAngle) {
  expect_the_definition({{}, {Vendor::nvidia, Math::gpu, false}, 0, 1}, thorough);
}

TEST(Normals, PortableOnesAreTheDefinitionsForEveryRadiusAndAngle) {
  expect_the_definition({{}, {Vendor::nvidia, Math::portable, false}, 0, 1}, thorough);
}

TEST(Normals, ScaleAndShiftAsTheDefinitionDoes) {
  for (const Math math : {Math::gpu, Math::portable}) {
    for (const auto& [mean, std] : {std::pair{3.0F, 0.02F}, {-0.0F, 1.0F}, {0.0F, 0.0F}}) {
      expect_the_definition({{}, {Vendor::nvidia, math, false}, mean, std}, 997);
    }
  }
}

TEST(Normals, BFloat16OnesAreTheDefinitionsAtAnyScale) {
  // 1 + 2^-8 is a tie, so with a tiny deviation every pair is in doubt.
  const std::pair<float, float> moments[] = {{0, 1},         {-0.0F, 0.02F}, {1, 0.02F},
                                             {-3, 2},        {0, 0x1p-40F},  {0x1p40F, 0x1p40F},
                                             {0, 0x1p-126F}, {0, 0x1p127F},  {0x1.01p0F, 1e-8F}};
  for (const Arithmetic arithmetic : arithmetics) {
    for (const auto& [mean, std] : moments) {
      expect_the_definition_at_random<BFloat16>(
          scalar::NormalSampler<float>{{}, arithmetic, mean, std}, 300 / thorough + 2);
    }
  }
}

TEST(Normals, LogNormalsAreTheDefinitions) {
  for (const Math math : {Math::gpu, Math::portable}) {
    expect_the_definition(
        scalar::LogNormalSampler<float>{{}, {{}, {Vendor::nvidia, math, false}, 1, 20}}, 97);
  }
}

TEST(Cauchy, ValuesAreTheDefinitionsForEveryAngle) {
  expect_the_definition(
      scalar::CauchySampler<float>{{}, {Vendor::nvidia, Math::gpu, false}, -0.0F, 3}, thorough);
}

TEST(Doubles, AreTheDefinitions) {
  constexpr unsigned tiles = 600 / thorough;
  for (const Arithmetic arithmetic : arithmetics) {
    const scalar::NormalSampler<double> normal{{}, arithmetic, 0, 1};
    const auto expect = [](const auto& sampler) {
      expect_the_definition_at_random<double>(sampler, tiles);
    };
    expect(normal);
    expect(scalar::NormalSampler<double>{{}, arithmetic, -0.0, 3});
    expect(scalar::LogNormalSampler<double>{{}, normal});
    expect(scalar::ExponentialSampler<double>{{}, arithmetic, -3});
    expect(scalar::GeometricSampler<double>{{}, arithmetic, 1e-15, -1e-15});
    expect(scalar::UniformSampler<double>{{}, arithmetic.vendor, -1, 3, 2});
  }
}

// The estimate reads only the high word, so its error is greatest at the ends of the low one.
TEST(Doubles, EstimatedReciprocalsAreCloseEnoughToDivideInstead) {
  const auto high_word = [](double x) { return high_half(scalar::to_bits(x)); };
  for (std::uint32_t high = high_word(1.7); high < high_word(2.5); ++high) {
    for (const std::uint32_t low : {0U, UINT32_MAX}) {
      const double x = scalar::from_bits(join(high, low));
      ASSERT_LT(std::fabs(std::fma(-x, scalar::nvidia_reciprocal(x), 1)), 17 * 0x1p-24) << x;
    }
  }
}

TEST(Integers, OfTheWidestRangesAreTheDefinitions) {
  for (const std::uint64_t range : {(1ULL << 63) - 1, 1ULL << 63, ~0ULL}) {
    expect_the_definition_at_random<std::int64_t>(
        scalar::IntegerSampler<2>{{}, 5, range, UINT64_MAX / range}, 3);
  }
}

}  // namespace
}  // namespace shardrand::detail
