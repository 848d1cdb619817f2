#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shardrand::detail {

/// Sorted positions, from `begin` up to `end`, whose ranks are equal.
struct Tie {
  std::size_t begin, end;
};

/// Writes the positions that the ranks have, from the lowest rank up, and stably. There are under
/// 2^31 ranks, spread evenly over the numbers of `bits` bits.
std::vector<Tie> sort_by_rank(const std::uint64_t* ranks, std::size_t count, int bits,
                              std::uint64_t* positions);

}  // namespace shardrand::detail
