#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "cpu/simd/on_target.hpp"
#include "shardrand/cpu.hpp"

namespace {

namespace sr = shardrand;
using Positions = std::vector<std::int64_t>;

/// Each tie is reversed, which shows where it was found.
void expect_a_stable_sort(const sr::RandInt& range, sr::DType dtype, std::int64_t count, int bits) {
  const sr::Draw keys = sr::Generator(sr::Gpu::named("t4"), 1).draw(range, dtype, {count});
  const bool is_signed = static_cast<std::size_t>(bits) == 8 * size_of(dtype);
  std::vector<std::int64_t> ranks;
  ranks.reserve(static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i) {
    ranks.push_back(keys.at<std::int64_t>(i) & (is_signed ? -1 : (std::int64_t{1} << bits) - 1));
  }
  Positions expected(ranks.size());
  std::iota(expected.rbegin(), expected.rend(), 0);
  std::stable_sort(expected.begin(), expected.end(),
                   [rank = ranks.data()](auto a, auto b) { return rank[a] < rank[b]; });
  for (const std::int64_t target : runnable_targets()) {
    const OnTarget chosen(target);
    Positions positions(ranks.size());
    const auto reverse = [](std::uint64_t* sorted, std::size_t begin, std::size_t end) {
      std::reverse(sorted + begin, sorted + end);
    };
    sr::detail::argsort(sr::Cpu{}, sr::detail::plan_of(keys), bits, reverse,
                        {positions.data(), {count}});
    EXPECT_TRUE(positions == expected)
        << count << " of " << bits << " bits on " << hwy::TargetName(target);
  }
}

TEST(Sort, AgreesWithAStableSortAndFindsEveryTie) {
  const sr::RandInt narrow{INT32_MIN, INT32_MAX};
  for (const auto& [count, bits] :
       {std::pair{0, 3}, {1, 3}, {2, 3}, {3, 3}, {300, 8}, {20'000, 17}, {20'000, 32}}) {
    expect_a_stable_sort(narrow, sr::DType::int32, count, bits);
  }
  for (const int bits : {33, 64}) {
    expect_a_stable_sort({INT64_MIN, INT64_MAX}, sr::DType::int64, 200'003, bits);
  }
}

// These keys overflow a bucket and a column, and differ only in bits that do not fit an entry.
TEST(Sort, SurvivesKeysThatAreNotSpreadEvenly) {
  expect_a_stable_sort({-1000, 1000}, sr::DType::int64, 10'000, 64);
}

}  // namespace
