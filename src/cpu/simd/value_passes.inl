// From a tile's words to values, for one Highway target.

/// Writes the values of `Sampler::words` words of each block, at those places that are not null. At
/// least one is not. A sampler that has a faster form overloads this.
template <class Sampler>
HWY_NOINLINE void sample_words(const Sampler& shared, const WordArray* by_word, std::uint32_t slots,
                               void* const* places, Stores stores) {
  using Value = typename Sampler::Value;
  const Sampler sampler = shared;  // a copy, which the stores cannot alias
  auto* const first = static_cast<Value*>(places[0]);
  auto* const second = static_cast<Value*>(places[Sampler::values - 1]);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    U32 words[Sampler::words];
#pragma GCC unroll 4
    for (int word = 0; word < Sampler::words; ++word) words[word] = load(by_word[word] + slot);
    const auto result = sampler(words);
    if constexpr (Sampler::values == 1) {
      store(result, first + slot, stores);
    } else {
      if (first != nullptr) store(result.first, first + slot, stores);
      if (second != nullptr) store(result.second, second + slot, stores);
    }
  }
}

template <class Value>
void interleave_pass(void* const* places, std::uint32_t place_count, std::uint32_t slots,
                     void* out) {
  const auto at_place = [places](std::uint32_t i) { return static_cast<const Value*>(places[i]); };
  auto* values = static_cast<Value*>(out);
#if SHARDRAND_VECTORS
  const Full<Value> d;
  const Value* from[4] = {at_place(0), at_place(1), at_place(2 % place_count),
                          at_place(3 % place_count)};
  for (std::size_t slot = 0; slot < slots; slot += per_vector<Value>) {
    const auto first = hn::Load(d, from[0] + slot);
    const auto second = hn::Load(d, from[1] + slot);
    if (place_count == 2) {
      hn::StoreInterleaved2(first, second, d, values + 2 * slot);
    } else {
      hn::StoreInterleaved4(first, second, hn::Load(d, from[2] + slot), hn::Load(d, from[3] + slot),
                            d, values + 4 * slot);
    }
  }
#else
  for (std::uint32_t i = 0; i < slots * place_count; ++i) {
    values[i] = at_place(i % place_count)[i / place_count];
  }
#endif
}
