#include "identify/word_filter.hpp"

#include <algorithm>

#include "cpu/simd/on_target.hpp"
#include "helpers.hpp"
#include "oracle.hpp"

namespace {

namespace detail = shardrand::detail;
using Pairs = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

/// In 64 bits, where a range may run past 2^32 and on from 0.
bool passes(const detail::WordFilter& filter, std::uint64_t seed, std::uint64_t block) {
  const oracle::Words words = oracle::philox(seed, filter.subsequence, block + filter.block);
  for (unsigned i = 0; i < 4; ++i) {
    const std::uint64_t word = words[i] + (words[i] < filter.low[i] ? 1ULL << 32 : 0);
    if (word > std::uint64_t{filter.low[i]} + filter.span[i]) return false;
  }
  return true;
}

TEST(WordFilter, KeepsWhatPassesOnEveryTargetAndAcrossCarries) {
  const std::vector<detail::WordFilter> filters = {
      {7, 5, {{0xF0000000, 0, 1U << 30, 5}}, {{3U << 30, 7U << 29, 1U << 31, 3U << 30}}},
      {300000, UINT64_MAX, {{0, 1U << 31, 0, 0}}, {{~0U, 1U << 31, ~0U, ~0U}}}};
  const detail::Candidate first{(9ULL << 32) - 700, (3ULL << 32) - 333};
  constexpr std::uint64_t count = 1500;
  for (const auto counting : {detail::Counting::seeds, detail::Counting::blocks}) {
    Pairs expected;
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t seed = first.seed + (counting == detail::Counting::seeds ? i : 0);
      const std::uint64_t block = first.block + (counting == detail::Counting::seeds ? 0 : i);
      if (passes(filters[0], seed, block) && passes(filters[1], seed, block)) {
        expected.emplace_back(seed, block);
      }
    }
    ASSERT_GT(expected.size(), 100U);
    for (const std::int64_t target : runnable_targets()) {
      const OnTarget chosen(target);
      Pairs kept;
      filter_candidates(filters, first, counting, count, [&](detail::Candidate found) {
        kept.emplace_back(found.seed, found.block);
      });
      EXPECT_EQ(kept, expected) << hwy::TargetName(target);
    }
  }
}

}  // namespace
