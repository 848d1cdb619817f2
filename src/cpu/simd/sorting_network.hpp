#pragma once

#include <cstddef>
#include <cstdint>

namespace shardrand::detail {

/// A matrix whose columns are short lists of numbers. Many columns are sorted side by side.
struct ShortColumns {
  static constexpr std::uint32_t sorted_rows = 16;
  static constexpr std::uint32_t together = 16;  // the most that a vector holds
  static constexpr std::uint32_t vacant = UINT32_MAX;

  std::uint32_t* cells;  // below a column's end, its sorted rows are vacant
  std::size_t pitch;
  std::uint32_t* heights;
  std::size_t count;  // a multiple of `together`
};

/// Moves one column after another to `out`, which has room for `sorted_rows` more. It sorts the
/// first rows of each, and leaves the columns empty.
void drain_columns(const ShortColumns& columns, std::uint32_t* out);

}  // namespace shardrand::detail
