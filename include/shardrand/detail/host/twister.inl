// MT19937's recurrence, for one instruction set (see passes.hpp).

inline void extend(std::uint32_t* words, std::size_t count, const void* destination) {
  // Only for a loop of a constant length will g++ use vectors at -O2.
  constexpr std::size_t cache_line = 16;
  for (std::size_t first = 0; first < count; first += cache_line) {
    if (destination != nullptr) prefetch(destination, 4 * first);
    std::uint32_t* old = words + first;
    SHARDRAND_VECTOR_LOOP
    for (std::size_t i = 0; i < cache_line; ++i) {
      const std::uint32_t joined = (old[i] & 0x80000000U) | (old[i + 1] & 0x7FFFFFFFU);
      const std::uint32_t if_odd = (0U - (old[i + 1] & 1U)) & 0x9908B0DFU;
      old[i + Twister::size] = old[i + 397] ^ joined >> 1 ^ if_odd;
    }
  }
}

inline void jump(std::uint32_t* words, const Polynomial& power) {
  std::vector<std::uint32_t> sequence(modulus_degree + Twister::size);
  std::copy_n(words, Twister::size, sequence.data());
  extend(sequence.data(), modulus_degree, nullptr);
  alignas(64) std::uint32_t sum[Twister::size] = {};
  for (std::size_t term = 0; term < modulus_degree; ++term) {
    if ((power[term / 64] >> term % 64 & 1) == 0) continue;
    const std::uint32_t* state = sequence.data() + term;
    for (std::size_t i = 0; i < Twister::size; ++i) sum[i] ^= state[i];
  }
  std::copy_n(sum, Twister::size, words);
}

inline constexpr TwisterPasses twister_passes{extend, jump};

inline std::uint32_t tempered(std::uint32_t word) {
  word ^= word >> 11;
  word ^= word << 7 & 0x9D2C5680U;
  word ^= word << 15 & 0xEFC60000U;
  return word ^ word >> 18;
}

/// One tempered word, or two with the first one high.
template <unsigned Words>
std::uint64_t bits_at(const std::uint32_t* words) {
  if constexpr (Words == 1) return tempered(words[0]);
  return std::uint64_t{tempered(words[0])} << 32 | tempered(words[Words - 1]);
}
