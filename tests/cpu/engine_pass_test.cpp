#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "cpu/simd/on_target.hpp"
#include "helpers.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/fill.hpp"

namespace shardrand {
namespace {

// The tensor has several groups, and ends within a vector.
constexpr std::int64_t rows = 2311;

/// Numbers from 2^low to 2^high in no order, so that neighbouring lanes need different methods.
std::vector<double> octaves(std::int64_t count, double low, double high, std::uint32_t step) {
  std::vector<double> numbers;
  for (std::uint32_t i = 1; i <= count; ++i) {
    numbers.push_back(i % 97 == 0 ? 0 : std::exp2(low + (high - low) * (i * step * 0x1p-32)));
  }
  return numbers;
}

/// The last target has no vectors, and so runs the definition on one element at a time.
template <class Op, class... Inputs>
void expect_every_target_alike(const Op& op, const Inputs&... inputs) {
  // At the second offset, some engines' block numbers carry into their high word.
  for (const std::uint64_t offset : {std::uint64_t{8}, (std::uint64_t{1} << 34) - 4}) {
    for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::bfloat16}) {
      const Draw draw = Generator(Gpu::named("a100"), State{7, offset}).draw(op, dtype, {rows, 3});
      std::vector<std::vector<std::uint64_t>> results;
      for (const std::int64_t target : runnable_targets()) {
        const OnTarget chosen(target);
        auto& result = results.emplace_back(3 * rows);
        fill(Cpu{1}, draw, inputs..., View(result.data(), dtype, draw.shape()));
      }
      for (const auto& result : results) {
        EXPECT_EQ(sha256(result), sha256(results.back())) << to_string(dtype) << " at " << offset;
      }
    }
  }
}

TEST(EnginePass, PoissonIsAlikeOnEveryTarget) {
  const std::vector<double> rates = octaves(3 * rows, -2, 14, 2654435761U);
  expect_every_target_alike(Poisson{}, ConstView(rates.data(), {rows, 3}));
}

TEST(EnginePass, GammaIsAlikeOnEveryTarget) {
  const std::vector<double> alphas = octaves(3 * rows, -10, 6, 2654435761U);
  expect_every_target_alike(StandardGamma{}, ConstView(alphas.data(), {rows, 3}));
}

TEST(EnginePass, BinomialIsAlikeOnEveryTarget) {
  // The largest counts do not fit float16, and must end all the same.
  std::vector<double> counts = octaves(3 * rows, 0, 20, 2654435761U);
  for (double& count : counts) count = std::floor(count);
  const std::vector<double> chances = octaves(3 * rows, -6, 0.25, 2246822519U);
  expect_every_target_alike(Binomial{}, ConstView(counts.data(), {rows, 3}),
                            ConstView(chances.data(), {rows, 3}));
}

TEST(EnginePass, JoinsTheShortRunsOfABroadcastInput) {
  const double rates[] = {3, 500, 9000};
  expect_every_target_alike(Poisson{}, ConstView(rates, {3}));
}

}  // namespace
}  // namespace shardrand
