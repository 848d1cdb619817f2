#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "shardrand/detail/torch/discrete_rules.hpp"
#include "shardrand/detail/torch/planning.hpp"
#include "shardrand/engine.hpp"

// PyTorch draws a random sort key for each of 0..n-1, sorts stably by the keys' low bits, and then
// shuffles each run of ties.
namespace shardrand::detail {

struct PlannedPermutation {
  Plan sort_keys;  // int32 or int64
  int key_bits;
  PhiloxState ties;
  std::uint64_t increment;
};

/// These are enough that all keys differ nine times in ten.
inline int key_bits_for(std::int64_t length) {
  const auto n = static_cast<double>(maximum<std::int64_t>(length, 1));
  const double bits = std::ceil(std::log2(n - (6 * n * n + 1) / (12 * std::log(0.9))));
  return minimum(64, static_cast<int>(bits));
}

inline PlannedPermutation plan_permutation(DType dtype, std::int64_t length, const Profile& profile,
                                           const PhiloxState& state) {
  require_dtype("randperm", dtype, Accepts::numbers);
  // PyTorch's tie-breaking kernel counts in an int.
  const std::int64_t longest = minimum<std::int64_t>(counts_to(dtype), INT32_MAX - 1) + 1;
  if (numel({length}) > longest) {
    refuse("shape", "expected at most ", longest, " elements for a permutation in ", dtype,
           ", got ", length);
  }
  const int bits = key_bits_for(length);
  const DistributionOp op = bits <= 32 ? rule(RandInt{INT32_MIN, INT32_MAX}, DType::int32, profile)
                                       : rule(RandInt{INT64_MIN, INT64_MAX}, DType::int64, profile);
  const PlannedOp keys = plan(op, {length}, {1}, profile, state);
  const std::uint64_t increment = keys.increment + round_up_to_block(static_cast<Index>(length));
  advanced(state.offset, increment);
  return {keys.plan, bits, state.after(keys.increment), increment};
}

/// Shuffles the sorted positions from `begin` up to `end`, whose keys are equal. `state` is
/// loaded.
inline void shuffle_tie(std::uint64_t* sorted, std::size_t begin, std::size_t end,
                        const PhiloxState& state) {
  Engine engine(state.seed, begin, state.offset);
  for (std::size_t k = end - begin - 1; k > 0; --k) {
    std::swap(sorted[begin + k], sorted[begin + engine() % (k + 1)]);
  }
}

}  // namespace shardrand::detail
