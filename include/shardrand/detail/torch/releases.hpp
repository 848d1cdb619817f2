#pragma once

#include <iterator>

#include "shardrand/profile.hpp"

// Every way in which PyTorch's releases draw differently, as far as the C++ library follows them.
namespace shardrand::detail {

struct Release {
  int minor_version;
  /// The offset moves by the values that a block really gives. Before, it assumed four, so a large
  /// float64 op ran into the next op's words.
  bool counts_true_places;
  /// `cumsum` has a deterministic order. Before, it raised where one was asked for.
  bool scans_deterministically;
  /// An integer takes two words when its range is 2^28 or more. Before, only when the range was
  /// over 32 bits and the dtype could hold it.
  bool widens_integers_early;
  /// Dropout reads up to 16 bytes at a time. Before, up to 4 elements.
  bool dropout_reads_16_bytes;
  /// DTensor's offsets are the ones that `Shard` gives.
  bool has_dtensor_offsets;
  /// Memory-efficient attention numbers its scores in 64 bits. Before, some offsets wrapped at 32.
  bool counts_scores_in_64_bits;
  /// An exponential of up to 32 bits is -log(1 - u). Before, it was -log(u).
  bool complements_exponentials;
  /// Dropout uses and reserves whole blocks at every vector width. Before, pairs wasted half of
  /// each block, and both they and vectors of 8 ran into the next op's words.
  bool dropout_uses_whole_blocks;
  /// DTensor moves the offset around `exponential_`, `geometric_` and `log_normal_`.
  bool tracks_more_ops;
};

// clang-format off
inline constexpr Release releases[] = {
    {4,  false, false, false, false, false, false, false, false, false},
    {5,  true,  false, false, false, false, false, false, false, false},
    {6,  true,  true,  false, false, false, false, false, false, false},
    {7,  true,  true,  true,  true,  false, false, false, false, false},
    {8,  true,  true,  true,  true,  false, false, false, false, false},
    {9,  true,  true,  true,  true,  false, false, false, false, false},
    {10, true,  true,  true,  true,  true,  false, false, false, false},
    {11, true,  true,  true,  true,  true,  false, false, false, false},
    {12, true,  true,  true,  true,  true,  false, false, false, false},
    {13, true,  true,  true,  true,  true,  false, false, false, false},
    {14, true,  true,  true,  true,  true,  true,  false, false, false},
    {15, true,  true,  true,  true,  true,  true,  false, false, false},
    {16, true,  true,  true,  true,  true,  true,  true,  true,  true},
};
// clang-format on
static_assert(releases[0].minor_version == oldest_torch &&
              std::size(releases) == newest_torch - oldest_torch + 1);

inline const Release& release_of(Torch torch) {
  return releases[TorchAccess::minor_version(torch) - oldest_torch];
}

}  // namespace shardrand::detail
