// The top bits of a bucket's entries deal them into short columns, and a network sorts many of
// those side by side. A cell holds an entry's next bits, above its place in the bucket.
#include "cpu/simd/sort.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/simd/targets.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/sort.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<std::uint32_t>;

constexpr std::uint32_t rows = 16;  // of the network, and twice a column's mean height
constexpr std::uint32_t most_rows = 2 * rows;
constexpr std::uint32_t vacant = UINT32_MAX;

/// They make whole vectors on every target.
constexpr std::size_t columns_for(std::size_t count) { return (count / (16 * rows / 2) + 1) * 16; }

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

/// Adds a number to `count` sorted ones.
template <class T>
void insert(T number, T* sorted, std::size_t count) {
  for (; count > 0 && sorted[count - 1] > number; --count) sorted[count] = sorted[count - 1];
  sorted[count] = number;
}

/// Writes each entry's column, above its cell.
void locate(const std::uint64_t* entries, std::size_t count, std::uint64_t place_mask,
            std::uint64_t* located) {
  const hn::ScalableTag<std::uint64_t> d;
  const auto width = hn::Set(Tag{}, static_cast<std::uint32_t>(columns_for(count)));
  auto places = hn::Iota(d, 0);
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto tops = hn::BitCast(Tag{}, hn::ShiftRight<32>(hn::LoadU(d, entries + i)));
    const auto scaled = hn::AndNot(hn::Set(d, place_mask), hn::MulEven(tops, width));
    hn::StoreU(hn::Or(scaled, places), d, located + i);
    places = hn::Add(places, hn::Set(d, hn::Lanes(d)));
  }
}

/// Returns false if a column overflows.
bool deal(const std::uint64_t* located, std::size_t count, const std::uint64_t* next_bucket,
          SortMemory& memory) {
  const std::size_t pitch = memory.pitch;
  std::uint32_t* const cells = memory.cells.data();
  std::uint32_t* const heights = memory.heights.data();
  std::fill_n(heights, columns_for(count), 0);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(next_bucket + i, 0, 2);
    const std::size_t column = located[i] >> 32;
    const std::uint32_t row = heights[column];
    if (row == most_rows) return false;
    heights[column] = row + 1;
    cells[row * pitch + column] = static_cast<std::uint32_t>(located[i]);
  }
  return true;
}

/// Lists the sorted cells of one column after another, and leaves the network's rows vacant.
void drain(std::size_t width, SortMemory& memory) {
  const std::size_t pitch = memory.pitch;
  const std::uint32_t* const heights = memory.heights.data();
  std::uint32_t* out = memory.listed.data();
  const Tag d;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  for (std::size_t first = 0; first < width; first += lanes) {
    std::uint32_t* const cells = memory.cells.data() + first;
    hn::Vec<Tag> row[rows];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < rows; ++i) {
      row[i] = hn::LoadU(d, cells + i * pitch);
      hn::StoreU(hn::Set(d, vacant), d, cells + i * pitch);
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
      const std::size_t height = heights[first + lane];
      for (std::size_t i = rows; i < height; ++i) insert(cells[i * pitch + lane], out, i);
      out += height;
    }
  }
}

bool sort_entries(const std::uint64_t* entries, std::size_t count, std::uint64_t position_mask,
                  SortMemory& memory, std::uint64_t* sorted) {
  const std::uint32_t place_mask = (1U << bits_to_number(count)) - 1;
  locate(entries, count, place_mask, sorted);
  const bool fits = deal(sorted, count, entries + memory.room, memory);
  drain(columns_for(count), memory);
  if (fits) {
    const std::uint32_t* const listed = memory.listed.data();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) sorted[i] = entries[listed[i] & place_mask];
    std::uint32_t closest = UINT32_MAX;
    for (std::size_t i = 1; i < count; ++i) closest = std::min(closest, listed[i - 1] ^ listed[i]);
    if (closest > place_mask) return false;
    // Cells that agree have left their entries out of order.
    for (std::size_t i = 1; i < count; ++i) insert(sorted[i], sorted, i);
  } else {
    std::sort(sorted, std::copy_n(entries, count, sorted));
  }
  std::uint64_t closest = UINT64_MAX;
  for (std::size_t i = 1; i < count; ++i) closest = std::min(closest, sorted[i - 1] ^ sorted[i]);
  return closest <= position_mask;
}

void split_ranks(const EntryFormat format, std::uint64_t* keys, std::size_t count,
                 std::uint64_t first, std::uint32_t* buckets) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t rank = format.rank_of(keys[i]);
    buckets[i] = static_cast<std::uint32_t>(rank >> (64 - format.bucket_bits));
    keys[i] = (rank << format.bucket_bits & ~format.position_mask) | (first + i);
  }
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(split_ranks);
HWY_EXPORT(sort_entries);

void make_entries(const EntryFormat& format, std::uint64_t* keys, std::size_t count,
                  std::uint64_t first, std::uint32_t* buckets) {
  HWY_DYNAMIC_DISPATCH(split_ranks)(format, keys, count, first, buckets);
}

// A pitch of an odd number of cache lines spreads the rows over the cache.
SortMemory::SortMemory(std::size_t its_room)
    : room(its_room),
      pitch(HWY_NAMESPACE::columns_for(room) | 16),
      cells(HWY_NAMESPACE::most_rows * pitch, HWY_NAMESPACE::vacant),
      heights(pitch),
      listed(room + HWY_NAMESPACE::rows) {}

bool sort_bucket(const std::uint64_t* entries, std::size_t count, std::uint64_t position_mask,
                 SortMemory& memory, std::uint64_t* sorted) {
  return HWY_DYNAMIC_DISPATCH(sort_entries)(entries, count, position_mask, memory, sorted);
}

}  // namespace shardrand::detail
#endif
