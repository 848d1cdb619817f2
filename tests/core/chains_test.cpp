#include "cases.hpp"
#include "helpers.hpp"
#include "shardrand/detail/evaluate/chain_loop.hpp"

// The conformance suite checks values. This checks the work: who computes what, and how often.
namespace shardrand::detail {
namespace {

TEST(Divisor, AgreesWithDivision) {
  cases::Dice dice(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    const std::uint32_t power = 1U << dice.between(0, 30);
    const auto value = dice.one_of<std::uint32_t>(
        {power, power + 1, 2 * power - 1, 2 * power, low_half(power + dice.bits() % power)});
    const auto multiple = low_half(dice.bits() >> 33) / value * value;
    const auto number =
        dice.one_of<std::uint32_t>({INT32_MAX, multiple, multiple - 1, low_half(dice.bits())}) &
        INT32_MAX;
    std::uint32_t rest = number;
    ASSERT_EQ(Divisor(value).take_from(rest), number / value) << number << " / " << value;
    ASSERT_EQ(rest, number % value);
  }
}

struct Tally {
  std::vector<int> visits;  // of each element
  double vectors = 0;       // stored at once
  double pairs = 0;         // sampled
  double blocks = 0;        // computed
};

struct CountingSampler : scalar::Yields<float, 2> {
  Tally* tally;

  Pair<float> operator()(const std::uint32_t* /*words*/) const {
    ++tally->pairs;
    return {};
  }
};

struct CountingMapping : PlanarMapping<4> {
  static constexpr int counting_word = no_counting_word;  // so only Philox asks for counters
  static inline double counters = 0;

  static Block counter(std::uint64_t offset, Index iteration, std::uint32_t slot) {
    ++counters;
    return PlanarMapping::counter(offset, iteration, slot);
  }
};

struct CountingSink {
  static constexpr unsigned width = 8;
  static constexpr bool has_fast_paths = true;
  Tally* tally;
  std::int64_t shift;

  [[nodiscard]] bool takes_all(std::int64_t address, std::int32_t step) const {
    return step == 1 && (address + shift) % width == 0;
  }
  static NothingLoaded load(std::int64_t /*address*/) { return {}; }
  void put_all(std::int64_t address, const float (&values)[width], NothingLoaded /*loaded*/) const {
    EXPECT_TRUE(takes_all(address, 1));
    put_some(address, 1, values, 0, width);
  }
  void put_some(std::int64_t address, std::int32_t step, const float (&/*values*/)[width],
                int begin, int end) const {
    if (end - begin == width && takes_all(address, step)) ++tally->vectors;
    for (int i = begin; i < end; ++i) ++tally->visits.at(static_cast<std::size_t>(address + i));
  }
};

/// Of a box of an H100's draw, written `shift` elements past an aligned address.
Tally tally_of(const Shape& shape, const std::vector<Range>& box, std::int64_t shift = 0) {
  const Draw draw =
      Generator(Gpu::named("h100-sxm"), 0).draw(Normal{}, DType::bfloat16, shape).slice(box);
  const Plan& plan = plan_of(draw);
  const IndexLayout layout(plan.selection(), contiguous_strides(draw.shape()), 1);
  Tally tally{std::vector<int>(layout.size())};
  CountingMapping::counters = 0;
  for (ChainCutter cutter; !cutter.done();) {
    const Chains chains = cutter.next(layout, plan.sections(), CountingSink::width, true, -shift);
    const ChainLoop<CountingSampler, CountingMapping, CountingSink> follower({{}, &tally}, chains,
                                                                             {&tally, shift});
    for (std::uint32_t worker = 0; worker < 3; ++worker) {
      follower.follow(Segments::of(chains, 100'000), worker, 3);
    }
  }
  EXPECT_TRUE(tally.visits == std::vector(layout.size(), 1)) << to_string(draw.shape());
  tally.vectors *= 8.0 / static_cast<double>(layout.size());
  tally.pairs /= static_cast<double>(layout.size());
  tally.blocks = CountingMapping::counters / static_cast<double>(layout.size());
  return tally;
}

TEST(Chains, UseEveryPlaceWhereTheLayoutAllows) {
  EXPECT_EQ(tally_of({264, 8192}, {}).pairs, 0.5);
  EXPECT_EQ(tally_of({1056, 8192}, {{}, {3072, 4096}}).pairs, 0.5);
  EXPECT_LT(tally_of({2000, 14336}, {{300, 600}}).pairs, 0.56);
  // A plane further on is 2048 columns to the left, so a half keeps most pairs and an eighth none.
  EXPECT_LT(tally_of({600, 14336}, {{}, {0, 7168}}).pairs, 0.67);
  EXPECT_EQ(tally_of({600, 14336}, {{}, {5376, 7168}}).pairs, 1);
}

TEST(Chains, WrapWhereThatSharesBlocks) {
  const auto blocks_per_value = [](const Shape& shape, const std::vector<Range>& box) {
    EXPECT_LT(tally_of(shape, box, 3).pairs, 1.01);
    return tally_of(shape, box).blocks;
  };
  // Planes 0 and 2 overlap here. A block for each two values is all that can be shared.
  EXPECT_LT(blocks_per_value({800, 11008}, {{}, {5504, 11008}}), 0.53);
  EXPECT_LT(blocks_per_value({800, 14336}, {{}, {0, 7168}}), 0.5);
  EXPECT_EQ(blocks_per_value({600, 14336}, {{}, {5376, 7168}}), 1);
}

TEST(Chains, RaggedEdgesAndOddAlignmentCostOnlyTheirOwnElements) {
  const Tally shifted = tally_of({264, 8192}, {}, 3);
  EXPECT_GT(shifted.vectors, 0.9999);
  EXPECT_LT(shifted.pairs, 0.5001);
  const Tally ragged = tally_of({100, 50257}, {{}, {6283, 12566}}, 1);
  EXPECT_GT(ragged.vectors, 1 - 16.0 / 6283);
  EXPECT_LT(ragged.pairs, 1 + 16.0 / 6283);
}

}  // namespace
}  // namespace shardrand::detail
