// Philox over a tile, for one Highway target.

#include "cpu/simd/philox_rounds.inl"

/// The compiler hoists what does not depend on the counting word out of the first two rounds, and
/// drops what only serves words that are not `Needed` from the last two. With no counting word, the
/// counters wait in the output.
template <int CountingWord, unsigned Needed>
HWY_NOINLINE void philox_loop(std::uint64_t seed, Block first, std::uint32_t slots,
                              const Destinations& destinations, Words& out) {
  const Prefetcher prefetcher(destinations);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    prefetcher.fetch(slot);
    U32 words[4] = {first[0], first[1], first[2], 0U};
    if constexpr (CountingWord == no_counting_word) {
      for (int word = 0; word < 3; ++word) words[word] = load(out.by_word[word] + slot);
    } else {
      words[CountingWord] = counting_from(first[CountingWord] + slot);
    }
    philox_in_place(low_half(seed), high_half(seed), words);
#pragma GCC unroll 4
    for (int word = 0; word < 4; ++word) {
      if ((Needed >> word & 1) != 0) store(words[word], out.by_word[word] + slot);
    }
  }
}

void philox_of_counters(std::uint64_t seed, std::uint32_t slots, Words& words) {
  philox_loop<no_counting_word, 0b1111>(seed, {}, slots, {}, words);
}

void philox_of_keys(std::uint32_t slots, const Destinations& destinations, Words& words) {
  const Prefetcher prefetcher(destinations);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    prefetcher.fetch(slot);
    U32 block[4] = {load(words.by_word[0] + slot), load(words.by_word[1] + slot), 0U, 0U};
    philox_in_place(load(words.by_word[2] + slot), load(words.by_word[3] + slot), block);
#pragma GCC unroll 4
    for (int word = 0; word < 4; ++word) store(block[word], words.by_word[word] + slot);
  }
}

template <class Mapping>
void philox_pass_of(const Mapping mapping, const PhiloxState& state, const Tile& tile,
                    unsigned needed, const Destinations& destinations, Words& out) {
  constexpr int counting = Mapping::counting_word;
  const Block first = mapping.counter(state.offset, tile.iteration, tile.first_slot);
  if constexpr (counting != no_counting_word) {
    if (first[counting] <= UINT32_MAX - tile.slots) {
      auto loop = philox_loop<counting, 0b1111>;
      if constexpr (counting == 2) {  // the other streams use every word
        if ((needed & 0b0011) == 0) loop = philox_loop<counting, 0b1100>;
        if ((needed & 0b1100) == 0) loop = philox_loop<counting, 0b0011>;
        if (needed == 0b0001) loop = philox_loop<counting, 0b0001>;
      }
      return loop(state.seed, first, tile.slots, destinations, out);
    }
  }
  const std::uint64_t offset = state.offset;  // copies, which the stores cannot alias
  const Tile same = tile;
  for (std::uint32_t slot = 0; slot < same.slots; ++slot) {
    const Block counter = mapping.counter(offset, same.iteration, same.first_slot + slot);
    for (unsigned word = 0; word < 3; ++word) out.by_word[word][slot] = counter[word];
  }
  philox_loop<no_counting_word, 0b1111>(state.seed, first, tile.slots, destinations, out);
}

void philox_pass(const Section& section, const Tile& tile, unsigned needed,
                 const Destinations& destinations, Words& out) {
  section.mapping.visit([&](auto mapping) {
    if constexpr (decltype(mapping)::has_planes) {
      philox_pass_of(mapping, section.state, tile, needed, destinations, out);
    }
  });
}
