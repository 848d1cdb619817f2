#pragma once

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/detail/index/selection.hpp"

namespace shardrand::detail {

struct Chunk {
  Index start, count;
};

/// One of `parts` chunks of equal length, the last of which are short or empty.
inline Chunk chunk(Index length, Index parts, Index part) {
  const Index full = ceil_div(length, parts);
  const Index start = minimum(part * full, length);
  return {start, minimum(full, length - start)};
}

/// Cuts `dim` into `factor` pieces, and keeps chunk `part` of each.
inline void keep_chunks(Selection& selection, int dim, Index factor, Index parts, Index part) {
  const Index length = selection.axes[dim].count;
  if (length == 0) return;
  const Index piece = ceil_div(length, factor);
  const Chunk of_full = chunk(piece, parts, part);
  const Chunk of_last = chunk(length % piece, parts, part);
  const Index in_runs = length / piece * of_full.count;
  const Index tail = length - length % piece + of_last.start;
  if (in_runs == 0) {
    selection.narrow(dim, tail, of_last.count);
  } else {
    selection.narrow({of_full.start, of_full.count, piece, in_runs, tail, dim},
                     in_runs + of_last.count);
  }
}

}  // namespace shardrand::detail
