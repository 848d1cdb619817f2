#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// The passes of a sort of evenly spread keys.
namespace shardrand::detail {

/// How many bits it takes to number `count` things from 0.
inline int bits_to_number(std::size_t count) {
  int bits = 0;
  while (std::size_t{1} << bits < count) ++bits;
  return bits;
}

/// A rank is a 64-bit number that sorts as its key does. Its top bits choose a bucket. An entry of
/// that bucket holds as many of the next bits as fit above the key's position.
struct EntryFormat {
  int unused_bits;  // at the top of a key
  int bucket_bits;
  std::uint64_t sign, position_mask;

  [[nodiscard]] std::uint64_t rank_of(std::uint64_t key) const { return key << unused_bits ^ sign; }
};

/// Replaces the keys from position `first` on with their entries, and writes their buckets.
void make_entries(const EntryFormat& format, std::uint64_t* keys, std::size_t count,
                  std::uint64_t first, std::uint32_t* buckets);

/// The working memory for sorting one bucket after another.
struct SortMemory {
  explicit SortMemory(std::size_t its_room);

  std::size_t room;   // for the entries of a bucket; a multiple of 8
  std::size_t pitch;  // of the rows of `cells`
  std::vector<std::uint32_t> cells, heights, listed;
};

/// Returns whether two of the entries differ only in their positions. It prefetches the next
/// bucket, which starts one room further on.
bool sort_bucket(const std::uint64_t* entries, std::size_t count, std::uint64_t position_mask,
                 SortMemory& memory, std::uint64_t* sorted);

}  // namespace shardrand::detail
