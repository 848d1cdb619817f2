#pragma once

#include <cstdint>
#include <type_traits>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/detail/plan/multinomial.hpp"

// The largest ratios of a row, which any number of threads find together without waiting.
namespace shardrand::detail::gpu {

/// A number that orders ratios. NaN outranks all others, and the two zeros are equal.
template <class Real>
SHARDRAND_HOST_DEVICE std::uint64_t rank_of(Real ratio) {
  using Bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  constexpr std::uint64_t zero = std::uint64_t{1} << 63;
  const std::uint64_t size =
      std::uint64_t{bit_cast<Bits>(ratio)} << (64 - 8 * sizeof(Real)) & ~zero;
  return ratio >= 0 ? zero + size : ratio < 0 ? zero - size : UINT64_MAX;
}

/// The leading bits of a ratio's rank, and then its column, counted down so that the first is the
/// largest.
using Entry = std::uint64_t;
inline constexpr Entry no_entry = 0;

template <class Real>
SHARDRAND_HOST_DEVICE Entry entry_of(Real ratio, std::uint32_t column) {
  return (rank_of(ratio) | last_column) - column;
}

SHARDRAND_HOST_DEVICE inline std::uint32_t column_of(Entry entry) {
  return ~low_half(entry) & last_column;
}

/// The best entries so far, in falling order, in memory that threads share.
///
/// A position keeps the better of two entries, and the other moves on to the next. So an entry only
/// reaches position i if i others beat it, and once all have come to rest each is at its own. That
/// holds in any order of the threads' steps, and however stale a value that one has read.
class TopK {
 public:
  SHARDRAND_HOST_DEVICE TopK(Entry* entries, std::int64_t step, std::uint32_t size)
      : entries_(entries), step_(step), size_(size) {}

  SHARDRAND_HOST_DEVICE void clear(std::uint32_t position) const { *at(position) = no_entry; }

  SHARDRAND_HOST_DEVICE Entry operator[](std::uint32_t position) const {
#ifdef __CUDA_ARCH__
    return *static_cast<const volatile Entry*>(at(position));
#else
    return __atomic_load_n(at(position), __ATOMIC_RELAXED);
#endif
  }

  /// Returns an entry that later ones have to beat.
  template <class Beats>
  SHARDRAND_HOST_DEVICE Entry insert(Entry entry, const Beats& beats) const {
    // The search starts at the end, where most entries lose.
    std::uint32_t position = 0;
    SHARDRAND_KEEP_LOOP
    for (std::uint32_t end = size_, probe = size_ - 1; position < end;
         probe = (position + end) / 2) {
      if (beats(entry, (*this)[probe])) {
        end = probe;
      } else {
        position = probe + 1;
      }
    }
    SHARDRAND_KEEP_LOOP
    while (position < size_ && entry != no_entry) {
      const Entry held = (*this)[position];
      if (beats(entry, held)) {
        if (!replace(position, held, entry)) continue;
        entry = held;
      }
      ++position;
    }
    return (*this)[size_ - 1];
  }

 private:
  [[nodiscard]] SHARDRAND_HOST_DEVICE Entry* at(std::uint32_t position) const {
    return entries_ + position * step_;
  }

  /// Fails if another thread has replaced `held` first.
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool replace(std::uint32_t position, Entry held,
                                                   Entry entry) const {
#ifdef __CUDA_ARCH__
    return atomicCAS(reinterpret_cast<unsigned long long*>(at(position)), held, entry) == held;
#else
    return __atomic_compare_exchange_n(at(position), &held, entry, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
#endif
  }

  Entry* entries_;
  std::int64_t step_;
  std::uint32_t size_;
};

}  // namespace shardrand::detail::gpu
