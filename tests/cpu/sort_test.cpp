#include "cpu/ops/sort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "cases.hpp"

namespace {

// With 64 bits, the lowest do not fit an entry. Here they alone tell many ranks apart.
TEST(Sort, AgreesWithAStableSortAndFindsEveryTie) {
  cases::Dice dice(1);
  for (const auto& [count, bits] :
       {std::pair{0, 3}, {1, 3}, {2, 3}, {3, 3}, {300, 8}, {20'000, 17}, {20'000, 64}}) {
    std::vector<std::uint64_t> ranks(static_cast<std::size_t>(count));
    for (std::uint64_t& rank : ranks) rank = (dice.bits() & 0xFFFFF00000000001) >> (64 - bits);
    std::vector<std::uint64_t> expected(ranks.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(),
                     [&](std::uint64_t a, std::uint64_t b) { return ranks[a] < ranks[b]; });
    std::vector<std::uint64_t> positions(ranks.size());
    const auto ties =
        shardrand::detail::sort_by_rank(ranks.data(), ranks.size(), bits, positions.data());
    ASSERT_EQ(positions, expected) << count << " of " << bits << " bits";

    std::vector<bool> tied_to_previous(ranks.size());
    for (const auto& [begin, end] : ties) {
      for (std::size_t i = begin + 1; i < end; ++i) tied_to_previous[i] = true;
    }
    for (std::size_t i = 1; i < ranks.size(); ++i) {
      ASSERT_EQ(tied_to_previous[i], ranks[expected[i]] == ranks[expected[i - 1]]) << i;
    }
  }
}

}  // namespace
