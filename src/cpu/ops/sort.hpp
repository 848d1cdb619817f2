#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shardrand::detail {

/// How many bits it takes to number `count` things from 0.
inline int bits_to_number(std::size_t count) {
  int bits = 0;
  while (std::size_t{1} << bits < count) ++bits;
  return bits;
}

/// Sorts a few thousand numbers at a time. It is fast where their top bits are spread evenly.
class BucketSorter {
 public:
  /// For at most `room` numbers.
  explicit BucketSorter(std::size_t room);

  /// Returns whether two of the numbers differ only within `low_bits`, a mask.
  bool sort(const std::uint64_t* numbers, std::size_t count, std::uint64_t low_bits,
            std::uint64_t* sorted);

 private:
  std::size_t pitch_;
  std::vector<std::uint32_t> cells_, heights_, drained_;
};

}  // namespace shardrand::detail
