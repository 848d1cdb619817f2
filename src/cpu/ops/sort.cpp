#include "cpu/ops/sort.hpp"

#include <algorithm>
#include <numeric>

// Evenly spread ranks need hardly any comparing. Their top bits deal them into buckets that fit the
// cache, and the next bits put each within a step or two of its place.
namespace shardrand::detail {
namespace {

/// How many it takes to number `count` things from 0.
int bits_to_number(std::size_t count) {
  int bits = 0;
  while (std::size_t{1} << bits < count) ++bits;
  return bits;
}

/// Moves `entry_at(0)` and on to `out`, in order of the `bits` bits that follow the top `skipped`.
/// Leaves where each group ends in `ends`.
template <class EntryAt>
void deal(std::size_t count, const EntryAt& entry_at, int skipped, int bits, std::uint64_t* out,
          std::vector<std::uint32_t>& ends) {
  const int shift = std::min(64 - skipped - bits, 63);
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  const auto group_of = [=](std::uint64_t entry) { return entry >> shift & mask; };
  ends.assign((std::size_t{1} << bits) + 1, 0);
  for (std::size_t i = 0; i < count; ++i) ++ends[group_of(entry_at(i)) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t entry = entry_at(i);
    std::uint64_t* const place = out + ends[group_of(entry)]++;
    *place = entry;
    // The hardware cannot follow so many groups at once.
    if (skipped == 0) __builtin_prefetch(reinterpret_cast<const char*>(place) + 128, 1);
  }
  ends.pop_back();
}

/// Sorts `nearly_sorted` into `out`. The highest two so far wait in registers, so that the usual
/// short moves take no branch.
void insert_all(const std::vector<std::uint64_t>& nearly_sorted, std::uint64_t* out) {
  std::uint64_t highest = 0;
  std::uint64_t second = 0;
  const std::size_t count = nearly_sorted.size();
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t entry = nearly_sorted[i];
    const std::uint64_t lower = entry < highest ? entry : highest;
    const std::uint64_t lowest = lower < second ? lower : second;
    highest += entry - lower;
    second += lower - lowest;
    if (i < 2) continue;
    std::size_t place = i - 2;
    for (; place > 0 && out[place - 1] > lowest; --place) out[place] = out[place - 1];
    out[place] = lowest;
  }
  if (count > 1) out[count - 2] = second;
  if (count > 0) out[count - 1] = highest;
}

}  // namespace

std::vector<Tie> sort_by_rank(const std::uint64_t* ranks, std::size_t count, int bits,
                              std::uint64_t* positions) {
  // An entry is as many of a rank's top bits as fit above its position.
  const int position_bits = bits_to_number(count);
  const std::uint64_t position_mask = (std::uint64_t{1} << position_bits) - 1;
  std::uint64_t* const entries = positions;
  const int bucket_bits = std::clamp(position_bits - 12, 0, 12);
  std::vector<std::uint32_t> bucket_ends;
  deal(
      count, [=](std::size_t i) { return (ranks[i] << (64 - bits) & ~position_mask) | i; }, 0,
      bucket_bits, entries, bucket_ends);

  // Where entries agree, the rest of their ranks decides.
  std::vector<Tie> ties;
  const auto lower = [=](std::uint64_t a, std::uint64_t b) {
    return ranks[a & position_mask] < ranks[b & position_mask];
  };
  const auto settle = [&](std::size_t first, std::size_t limit) {
    std::size_t end = first + 1;
    while (end < limit && (entries[end] ^ entries[first]) <= position_mask) ++end;
    std::stable_sort(entries + first, entries + end, lower);
    for (std::size_t tie = first, after = first; tie < end; tie = after) {
      while (after < end && !lower(entries[tie], entries[after])) ++after;
      if (after - tie > 1) ties.push_back({tie, after});
    }
    return end;
  };

  std::vector<std::uint32_t> group_ends;
  std::vector<std::uint64_t> dealt;
  std::size_t begin = 0;
  for (const std::size_t end : bucket_ends) {
    std::uint64_t* bucket = entries + begin;
    dealt.resize(end - begin);
    deal(
        dealt.size(), [bucket](std::size_t i) { return bucket[i]; }, bucket_bits,
        position_bits - bucket_bits, dealt.data(), group_ends);
    insert_all(dealt, bucket);
    for (std::size_t i = begin; i + 1 < end; ++i) {
      if ((entries[i] ^ entries[i + 1]) <= position_mask) i = settle(i, end) - 1;
    }
    for (; begin < end; ++begin) positions[begin] &= position_mask;
  }
  return ties;
}

}  // namespace shardrand::detail
