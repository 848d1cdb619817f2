#pragma once

#include <cstdint>
#include <cstring>

#include "shardrand/detail/evaluate/seeded_philox.hpp"
#include "shardrand/detail/plan/any_sampler.hpp"

// Compilers do not find x86's widening multiplication by themselves, so we ask for it where we can.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__CUDACC__) && !defined(__HIP__)
#define SHARDRAND_X86_VECTORS
#endif

namespace shardrand::detail {

// The blocks of one vector, at `counter_of(0)` and on. `words_for<Sampler>(i, place)` gives the
// i-th, moved so that it starts with the words of that place.

#ifdef SHARDRAND_DEVICE_PASS

template <unsigned Count>
class PhiloxBatch {
 public:
  template <class Philox, class CounterOf>
  SHARDRAND_HOST_DEVICE PhiloxBatch(const Philox& philox, const CounterOf& counter_of) {
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < Count; ++i) blocks_[i] = philox(counter_of(i));
  }

  template <class Sampler>
  [[nodiscard]] SHARDRAND_HOST_DEVICE Block words_for(unsigned i, unsigned place) const {
    return words_from<Sampler>(blocks_[i], place);
  }

 private:
  Block blocks_[Count];
};

#else

/// A CPU keeps them word by word, so that the compiler can vectorise a loop over the blocks.
template <unsigned Count>
class PhiloxBatch {
 public:
  template <class Philox, class CounterOf>
  PhiloxBatch(const Philox& philox, const CounterOf& counter_of) {
    for (unsigned i = 0; i < Count; ++i) set(i, counter_of(i));
#ifdef SHARDRAND_X86_VECTORS
    if constexpr (Count % (2 * lanes) == 0) {
      for (unsigned first = 0; first < Count; first += 2 * lanes)
        run_rounds_on_two_vectors(philox.keys(), first);
      return;
    }
#endif
    for (unsigned i = 0; i < Count; ++i) set(i, philox(words_from_word(i, 0)));
  }

  template <class Sampler>
  [[nodiscard]] Block words_for(unsigned i, unsigned place) const {
    return words_from_word(i, place / Sampler::values * Sampler::words);
  }

 private:
  [[nodiscard]] Block words_from_word(unsigned i, unsigned first) const {
    return {{words_[first][i], words_[(first + 1) % 4][i], words_[(first + 2) % 4][i],
             words_[(first + 3) % 4][i]}};
  }

  void set(unsigned i, const Block& block) {
    words_[0][i] = block[0];
    words_[1][i] = block[1];
    words_[2][i] = block[2];
    words_[3][i] = block[3];
  }

#ifdef SHARDRAND_X86_VECTORS
#ifdef __AVX2__
  static constexpr unsigned lanes = 8;
#else
  static constexpr unsigned lanes = 4;
#endif
  // Each 64-bit lane has a word in its low half. The high half means nothing.
  using Wide [[gnu::vector_size(4 * lanes)]] = std::uint64_t;
  using Narrow [[gnu::vector_size(4 * lanes)]] = int;

  static Wide multiply(Wide words, std::uint32_t multiplier) {
    const auto a = reinterpret_cast<Narrow>(words);
    const auto b = reinterpret_cast<Narrow>(Wide{} + multiplier);
#ifdef __AVX2__
    return reinterpret_cast<Wide>(__builtin_ia32_pmuludq256(a, b));
#else
    return reinterpret_cast<Wide>(__builtin_ia32_pmuludq128(a, b));
#endif
  }

  struct Counters {
    Wide c0, c1, c2, c3;

    [[nodiscard]] Counters after_round(const Pair<std::uint32_t>& key) const {
      const Wide a = multiply(c0, philox_multiplier_0);
      const Wide b = multiply(c2, philox_multiplier_2);
      return {b >> 32 ^ (c1 ^ key.first), b, a >> 32 ^ (c3 ^ key.second), a};
    }
  };

  [[nodiscard]] Pair<Counters> load(unsigned first) const {
    const auto word = [&](int number) {
      Wide pairs;
      std::memcpy(&pairs, &words_[number][first], sizeof pairs);
      return pairs;
    };
    const Counters even{word(0), word(1), word(2), word(3)};
    return {even, {even.c0 >> 32, even.c1 >> 32, even.c2 >> 32, even.c3 >> 32}};
  }

  void store(unsigned first, const Pair<Counters>& blocks) {
    const auto word = [&](int number, Wide even, Wide odd) {
      const Wide pairs = (even & UINT32_MAX) | odd << 32;
      std::memcpy(&words_[number][first], &pairs, sizeof pairs);
    };
    word(0, blocks.first.c0, blocks.second.c0);
    word(1, blocks.first.c1, blocks.second.c1);
    word(2, blocks.first.c2, blocks.second.c2);
    word(3, blocks.first.c3, blocks.second.c3);
  }

  // Two, so that the multiplier has other work while it waits for a round.
  void run_rounds_on_two_vectors(const RoundKeys& keys, unsigned first) {
    Pair<Counters> a = load(first);
    Pair<Counters> b = load(first + lanes);
#pragma GCC unroll 10
    for (const Pair<std::uint32_t>& key : keys) {
      a = {a.first.after_round(key), a.second.after_round(key)};
      b = {b.first.after_round(key), b.second.after_round(key)};
    }
    store(first, a);
    store(first + lanes, b);
  }
#endif

  std::uint32_t words_[4][Count];
};

#endif

}  // namespace shardrand::detail

#undef SHARDRAND_X86_VECTORS
