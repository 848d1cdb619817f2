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

/// Holds every target's values to the scalar definition, over every `stride`-th tile of all radii
/// and angles. That reaches each phase which an angle can have.
template <class Sampler = scalar::NormalSampler<float>>
void expect_the_definition(const Sampler& sampler, unsigned stride) {
  const AnySampler any(sampler, DType::float32);
  std::vector<std::pair<std::int64_t, Kernels>> forms;
  for (const std::int64_t target : runnable_targets()) {
    const OnTarget chosen(target);
    forms.emplace_back(target, select_kernels(any));
  }
  const auto words = std::make_unique<Words>();
  float expected[2][tile_slots];
  float actual[2][tile_slots];
  void* const places[4] = {actual[0], Sampler::values == 2 ? actual[1] : nullptr};
  EveryWord every;
  for (unsigned tile = 0; !every.done(); ++tile) {
    for (std::uint32_t& word : words->by_word[0]) word = every.next();
    if (tile % stride != 0 && !every.done()) continue;
    for (std::uint32_t slot = 0; slot < tile_slots; ++slot) {
      const std::uint32_t pair[] = {words->by_word[0][slot], words->by_word[0][slot ^ 1]};
      words->by_word[1][slot] = pair[1];
      if constexpr (Sampler::values == 2) {
        const Pair<float> values = sampler(pair);
        expected[0][slot] = values.first;
        expected[1][slot] = values.second;
      } else {
        expected[0][slot] = sampler(pair);
      }
    }
    for (const auto& [target, kernels] : forms) {
      // Only these two have a form of their own.
      if (target != HWY_AVX3 && target != HWY_AVX2 && tile / stride % 64 != 0) continue;
      kernels.sample(any, *words, tile_slots, places, Stores::cached);
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what counts
      ASSERT_EQ(std::memcmp(actual, expected, Sampler::values * sizeof actual[0]), 0)
          << hwy::TargetName(target) << ", from word " << words->by_word[0][0];
    }
  }
}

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

}  // namespace
}  // namespace shardrand::detail
