#pragma once

#include <cstdint>
#include <cstring>

#include "shardrand/detail/base/config.hpp"
#include "shardrand/error.hpp"

namespace shardrand::detail {

using Index = std::uint64_t;

template <class To, class From>
SHARDRAND_HOST_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  SHARDRAND_MEMCPY(&to, &from, sizeof to);
  return to;
}

// std::min and std::max are not callable from device code, and Windows makes macros of the names.
template <class T>
SHARDRAND_HOST_DEVICE constexpr T minimum(T a, T b) {
  return b < a ? b : a;
}
template <class T>
SHARDRAND_HOST_DEVICE constexpr T maximum(T a, T b) {
  return a < b ? b : a;
}

SHARDRAND_HOST_DEVICE constexpr Index ceil_div(Index a, Index b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

SHARDRAND_HOST_DEVICE constexpr Index magnitude(std::int64_t x) {
  return x < 0 ? 0 - static_cast<Index>(x) : static_cast<Index>(x);
}

/// Offsets count words but move by whole blocks.
inline void require_whole_blocks(std::uint64_t offset) {
  if (offset % 4 != 0) refuse("offset", "expected a multiple of 4, got ", offset);
}

inline std::uint64_t advanced(std::uint64_t offset, std::uint64_t increment) {
  if (increment > UINT64_MAX - offset) {
    refuse("offset", "expected to stay below 2^64, got ", offset, " + ", increment);
  }
  return offset + increment;
}

inline std::uint64_t round_up_to_block(std::uint64_t words) {
  return advanced(words, (4 - words % 4) % 4);
}

}  // namespace shardrand::detail
