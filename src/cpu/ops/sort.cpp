#include "cpu/ops/sort.hpp"

#include <algorithm>

#include "cpu/simd/sorting_network.hpp"
#include "shardrand/detail/base/integer.hpp"

// The top bits of evenly spread numbers deal them into short columns, which a network sorts. A cell
// holds the next bits of a number above its position. That leaves very few numbers out of place.
namespace shardrand::detail {
namespace {

constexpr std::uint32_t mean_height = ShortColumns::sorted_rows / 2;
constexpr std::uint32_t greatest_height = 2 * ShortColumns::sorted_rows;

std::size_t columns_for(std::size_t count) {
  return ceil_div(count, Index{mean_height} * ShortColumns::together) * ShortColumns::together;
}

/// Returns false if a column overflows, and then leaves out the numbers that do not fit.
bool deal(const std::uint64_t* numbers, std::size_t count, std::uint32_t position_mask,
          const ShortColumns columns) {
#pragma GCC unroll 4
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint64_t scaled = (numbers[i] >> 32) * columns.count;
    const std::size_t column = scaled >> 32;
    const std::uint32_t row = columns.heights[column];
    if (row == greatest_height) return false;
    columns.heights[column] = row + 1;
    columns.cells[row * columns.pitch + column] =
        (static_cast<std::uint32_t>(scaled) & ~position_mask) | i;
  }
  return true;
}

}  // namespace

// A pitch of an odd number of cache lines spreads the rows over the cache.
BucketSorter::BucketSorter(std::size_t room)
    : pitch_(columns_for(room) | ShortColumns::together),
      cells_(greatest_height * pitch_, ShortColumns::vacant),
      heights_(pitch_),
      drained_(room + ShortColumns::sorted_rows) {}

bool BucketSorter::sort(const std::uint64_t* numbers, std::size_t count, std::uint64_t low_bits,
                        std::uint64_t* sorted) {
  if (count == 0) return false;
  const auto are_close = [low_bits](std::uint64_t a, std::uint64_t b) {
    return (a ^ b) <= low_bits;
  };
  const std::uint32_t position_mask = (1U << bits_to_number(count)) - 1;
  const ShortColumns columns{cells_.data(), pitch_, heights_.data(), columns_for(count)};
  const bool fits = deal(numbers, count, position_mask, columns);
  drain_columns(columns, drained_.data());
  if (!fits) {
    std::sort(sorted, std::copy_n(numbers, count, sorted));
    return std::adjacent_find(sorted, sorted + count, are_close) != sorted + count;
  }

  const std::uint32_t* const cells = drained_.data();
  bool any_close = false;
  std::uint64_t highest = sorted[0] = numbers[cells[0] & position_mask];
#pragma GCC unroll 4
  for (std::size_t i = 1; i < count; ++i) {
    const std::uint64_t number = numbers[cells[i] & position_mask];
    if (number > (highest | low_bits)) {
      highest = sorted[i] = number;
      continue;
    }
    std::size_t place = i;
    for (; place > 0 && sorted[place - 1] > number; --place) sorted[place] = sorted[place - 1];
    sorted[place] = number;
    any_close |= (place > 0 && are_close(sorted[place - 1], number)) ||
                 (place < i && are_close(number, sorted[place + 1]));
    highest = sorted[i];
  }
  return any_close;
}

}  // namespace shardrand::detail
