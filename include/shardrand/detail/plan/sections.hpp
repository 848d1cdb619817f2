#pragma once

#include <cstdint>

#include "shardrand/detail/mapping/philox_state.hpp"
#include "shardrand/detail/mapping/split.hpp"
#include "shardrand/detail/plan/any_mapping.hpp"
#include "shardrand/philox.hpp"

namespace shardrand::detail {

/// The indices from `begin` up to `end`, which are mapped from one state.
struct Section {
  PhiloxState state;
  Index begin, end;
  AnyMapping mapping;

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index iteration_of(Index index) const {
    return (index - begin) / mapping.iteration_size();
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index start_of(Index iteration) const {
    return begin + iteration * mapping.iteration_size();
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE BlockAndPlace block_and_place(Index index) const {
    const Index iteration = iteration_of(index);
    return mapping.block_and_place(state, iteration, low_half(index - start_of(iteration)));
  }
};

/// All the sections of a tensor. Most have one; a giant tensor has several. A batch of keys has one
/// for each subtensor, and so may the heads of attention.
struct Sections {
  PhiloxState state;  // of the first, unless there are keys
  AnyMapping mapping;
  LaunchSize launch_size;
  Split split;
  Index subtensor_words = 0;  // from each subtensor's state to the next one's
  KeyGrid keys = {};

  /// The one that holds `index`.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Section at(Index index) const {
    const Index subtensor = index / split.subtensor_size();
    Index begin = subtensor * split.subtensor_size();
    Index rows = split.rows;
    PhiloxState start = state;
    if (keys.fields != nullptr) {
      start = keys.state(subtensor);
    } else {
      start.offset += subtensor * subtensor_words;
    }
    SHARDRAND_KEEP_LOOP
    while (rows > split.max_rows) {
      const Index first_half = rows / 2;
      if (index - begin < first_half * split.row_size) {
        rows = first_half;
      } else {
        begin += first_half * split.row_size;
        start.offset += split.words(launch_size, first_half);
        rows -= first_half;
      }
    }
    const Index size = rows * split.row_size;
    return {start, begin, begin + size, mapping.with_threads(launch_size.threads(size))};
  }
};

}  // namespace shardrand::detail
