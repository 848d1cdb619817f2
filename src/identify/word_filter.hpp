#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "shardrand/philox.hpp"

// Finds the seeds and offsets at which some words of Philox lie in given ranges.
namespace shardrand::detail {

struct Candidate {
  std::uint64_t seed, block;
};

/// Passes if each word of one block lies from `low` to `low + span`, modulo 2^32.
struct WordFilter {
  std::uint32_t subsequence;
  std::uint64_t block;  // added to the candidate's
  Block low, span;
};

/// Which member goes up by one from each candidate to the next.
enum class Counting : bool { seeds, blocks };

/// Calls `keep` with each of `count` candidates that passes all the filters. The first, which must
/// exist, runs in SIMD, and the others on its survivors one by one.
void filter_candidates(const std::vector<WordFilter>& filters, Candidate first, Counting counting,
                       std::uint64_t count, const std::function<void(Candidate)>& keep);

}  // namespace shardrand::detail
