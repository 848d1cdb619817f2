#include "cpu/simd/sorting_network.hpp"

#include <cstring>

#include "cpu/simd/targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/sorting_network.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<std::uint32_t>;
constexpr std::uint32_t rows = ShortColumns::sorted_rows;

/// Batcher's odd-even merge of the `Count` rows that lie `Step` apart. Each half of them is sorted.
template <std::uint32_t Count, std::uint32_t Step>
HWY_INLINE void merge(hn::Vec<Tag>* row) {
  if constexpr (Count > 2) {
    merge<Count / 2, 2 * Step>(row);
    merge<Count / 2, 2 * Step>(row + Step);
  }
#pragma GCC unroll 8
  for (std::uint32_t i = Count > 2 ? Step : 0; i + Step < Count * Step; i += 2 * Step) {
    const auto lower = hn::Min(row[i], row[i + Step]);
    row[i + Step] = hn::Max(row[i], row[i + Step]);
    row[i] = lower;
  }
}

template <std::uint32_t Count>
HWY_INLINE void merge_sort(hn::Vec<Tag>* row) {
  if constexpr (Count > 2) {
    merge_sort<Count / 2>(row);
    merge_sort<Count / 2>(row + Count / 2);
  }
  merge<Count, 1>(row);
}

void drain(const ShortColumns columns, std::uint32_t* out) {
  const Tag d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  for (std::size_t first = 0; first < columns.count; first += lanes) {
    std::uint32_t* const cells = columns.cells + first;
    hn::Vec<Tag> row[rows];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < rows; ++i) {
      row[i] = hn::LoadU(d, cells + i * columns.pitch);
      hn::StoreU(hn::Set(d, ShortColumns::vacant), d, cells + i * columns.pitch);
    }
    merge_sort<rows>(row);
    std::uint32_t fours[rows / 4][4 * lanes];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows; i += 4) {
      hn::StoreInterleaved4(row[i], row[i + 1], row[i + 2], row[i + 3], d, fours[i / 4]);
    }
    // Each column overwrites the vacant cells of the one before it.
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      for (std::size_t i = 0; i < rows; i += 4) {
        std::memcpy(out + i, fours[i / 4] + 4 * lane, 4 * sizeof *out);
      }
      const std::uint32_t height = columns.heights[first + lane];
      for (std::size_t i = rows; i < height; ++i) out[i] = cells[i * columns.pitch + lane];
      out += height;
    }
    hn::StoreU(hn::Zero(d), d, columns.heights + first);
  }
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(drain);

void drain_columns(const ShortColumns& columns, std::uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(drain)(columns, out);
}

}  // namespace shardrand::detail
#endif
