#pragma once

#include <cstdint>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/profile.hpp"

// A giant tensor is cut into sections, and each starts at the offset where the last one's
// reservation ends. This is the arithmetic that finds any section without listing those before it.
namespace shardrand::detail {

/// How many threads a section has, and how many words it reserves.
struct LaunchSize {
  std::uint32_t wave;            // the most threads
  std::uint32_t counted_places;  // values that the reservation expects of each block
  bool follows_gpu = false;      // else the wave only cuts the work into iterations

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t threads(Index size) const {
    if (size >= wave) return wave;
    return static_cast<std::uint32_t>(ceil_div(size, thread_block_size) * thread_block_size);
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index words(Index size) const {
    return size == 0 ? 0 : 4 * ceil_div(size, Index{threads(size)} * counted_places);
  }
};

/// The tensor is a series of equal subtensors, each of `rows` rows of `row_size` indices. A
/// subtensor is halved, and so is each half, until no part has more than `max_rows`. The parts are
/// the sections.
struct Split {
  Index rows, row_size, max_rows;

  /// Subtensors of this size that need no halving.
  static Split none(Index subtensor_size) { return {1, subtensor_size, 1}; }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index subtensor_size() const { return rows * row_size; }

  /// The words that all the sections of `count` rows reserve. Halving a number any number of times
  /// leaves parts of two sizes that differ by one, so there are only two reservations to work out.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index words(const LaunchSize& launch_size,
                                                  Index count) const {
    unsigned halvings = 0;
    SHARDRAND_KEEP_LOOP
    while (count >> halvings > max_rows) ++halvings;
    const Index smaller = count >> halvings;
    const Index larger = smaller + 1;
    const Index larger_parts = count - (smaller << halvings);
    const Index smaller_parts = (Index{1} << halvings) - larger_parts;
    // The larger parts may be one row over the limit, and so be halved once more.
    const Index larger_words = larger <= max_rows
                                   ? launch_size.words(larger * row_size)
                                   : launch_size.words(larger / 2 * row_size) +
                                         launch_size.words((larger - larger / 2) * row_size);
    return smaller_parts * launch_size.words(smaller * row_size) + larger_parts * larger_words;
  }
};

}  // namespace shardrand::detail
