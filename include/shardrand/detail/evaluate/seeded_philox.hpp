#pragma once

#include <cstdint>

#include "shardrand/detail/values/lanes.hpp"
#include "shardrand/philox.hpp"

namespace shardrand::detail {

using RoundKeys = Pair<std::uint32_t>[philox_rounds];

/// Hides where a word came from, so that nvcc neither computes it again at each use to save a
/// register, nor keeps in registers what it has already made of it.
SHARDRAND_HOST_DEVICE inline std::uint32_t opaque(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(word));
#endif
  return word;
}

/// Philox under one seed, for loops. With `Keeps`, twenty registers hold its round keys.
template <bool Keeps>
class SeededPhilox {
 public:
  SHARDRAND_HOST_DEVICE explicit SeededPhilox(std::uint64_t seed) {
    SHARDRAND_UNROLL
    for (std::uint32_t round = 0; round < philox_rounds; ++round) {
      keys_[round] = {kept(low_half(seed) + round * philox_key_step_0),
                      kept(high_half(seed) + round * philox_key_step_1)};
    }
  }

  SHARDRAND_HOST_DEVICE Block operator()(const Block& block) const {
    return rounds<0, philox_rounds>(block);
  }

  template <int First, int End>
  [[nodiscard]] SHARDRAND_HOST_DEVICE Block rounds(Block block) const {
    SHARDRAND_UNROLL
    for (int round = First; round < End; ++round) {
      block = philox_round(block, keys_[round].first, keys_[round].second);
    }
    return block;
  }

  [[nodiscard]] const RoundKeys& keys() const { return keys_; }

 private:
  SHARDRAND_HOST_DEVICE static std::uint32_t kept(std::uint32_t word) {
    return Keeps ? opaque(word) : word;
  }

  RoundKeys keys_;
};

}  // namespace shardrand::detail
