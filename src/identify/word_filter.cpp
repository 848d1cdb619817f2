#include "identify/word_filter.hpp"

#include <algorithm>
#include <cstddef>

#include "cpu/simd/kernels.hpp"
#include "cpu/simd/targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "identify/word_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/algo/find-inl.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

#include "cpu/simd/target_lanes.inl"

#include "cpu/simd/philox_rounds.inl"

/// Writes 0 for each candidate that passes. The counting member's low word must not carry.
template <Counting counting>
HWY_NOINLINE void mark_misses(const WordFilter filter, Candidate first, std::uint32_t count,
                              std::uint32_t* misses) {
  const Block counter = detail::counter(filter.subsequence, first.block);
  for (std::uint32_t i = 0; i < count; i += lane_count) {
    U32 words[4] = {counter[0], counter[1], counter[2], 0U};
    if constexpr (counting == Counting::seeds) {
      philox_in_place<U32>(counting_from(low_half(first.seed) + i), high_half(first.seed), words);
    } else {
      words[0] = counting_from(counter[0] + i);
      philox_in_place(low_half(first.seed), high_half(first.seed), words);
    }
    U32 miss = 0U;
#pragma GCC unroll 4
    for (unsigned word = 0; word < 4; ++word) {
      const U32 span = filter.span[word];
      miss = miss | (maximum(words[word] - filter.low[word], span) ^ span);
    }
    store(miss, misses + i);
  }
}

/// Lists the positions of those that pass, among at most a tile of candidates, and counts them.
std::uint32_t filter_tile(const WordFilter& filter, Candidate first, Counting counting,
                          std::uint32_t count, std::uint32_t* positions) {
  alignas(64) std::uint32_t misses[tile_slots];
  const auto mark =
      counting == Counting::seeds ? mark_misses<Counting::seeds> : mark_misses<Counting::blocks>;
  mark(filter, first, count, misses);
  const hwy::HWY_NAMESPACE::ScalableTag<std::uint32_t> tag;
  std::uint32_t passed = 0;
  for (std::size_t i = 0; i < count; ++i) {
    i += hwy::HWY_NAMESPACE::Find(tag, 0U, misses + i, count - i);
    if (i < count) positions[passed++] = static_cast<std::uint32_t>(i);
  }
  return passed;
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {
namespace {

bool passes(const WordFilter& filter, Candidate candidate) {
  const Block words = philox(candidate.seed, filter.subsequence, candidate.block + filter.block);
  unsigned misses = 0;
  for (unsigned word = 0; word < 4; ++word) {
    misses += static_cast<unsigned>(words[word] - filter.low[word] > filter.span[word]);
  }
  return misses == 0;
}

Candidate after(Candidate candidate, Counting counting, std::uint64_t steps) {
  (counting == Counting::seeds ? candidate.seed : candidate.block) += steps;
  return candidate;
}

}  // namespace

HWY_EXPORT(filter_tile);

void filter_candidates(const std::vector<WordFilter>& filters, Candidate first, Counting counting,
                       std::uint64_t count, const std::function<void(Candidate)>& keep) {
  while (count > 0) {
    const Candidate probed{first.seed, first.block + filters[0].block};
    const std::uint64_t before_carry =
        (1ULL << 32) - low_half(counting == Counting::seeds ? probed.seed : probed.block);
    const std::uint32_t size = low_half(std::min<std::uint64_t>({count, tile_slots, before_carry}));
    std::uint32_t positions[tile_slots];
    const std::uint32_t passed =
        HWY_DYNAMIC_DISPATCH(filter_tile)(filters[0], probed, counting, size, positions);
    for (std::uint32_t i = 0; i < passed; ++i) {
      const Candidate candidate = after(first, counting, positions[i]);
      const auto passed_by_it = [=](const WordFilter& filter) { return passes(filter, candidate); };
      if (std::all_of(filters.begin() + 1, filters.end(), passed_by_it)) keep(candidate);
    }
    first = after(first, counting, size);
    count -= size;
  }
}

}  // namespace shardrand::detail
#endif
