// Normals that go straight to bfloat16, for one Highway target.
//
// Eight bits rarely need the exact float. A rough one brackets it, and where both ends round alike,
// so does the float. The other pairs, under one in a hundred, take the exact passes.
#if SHARDRAND_VECTORS && HWY_NATIVE_FMA

#include "cpu/simd/doubts.inl"
#include "cpu/simd/rough_normals.inl"

/// The bounds on rounding errors hold while nothing overflows or turns subnormal.
inline bool can_bracket(const AnySampler& any) {
  if (any.kind() != kind_of<NormalSampler<float>>(Samplers{}) || any.dtype() != DType::bfloat16) {
    return false;
  }
  const auto sampler = any.as<NormalSampler<float>>();
  return sampler.std >= 0x1p-40F && sampler.std <= 0x1p40F && std::fabs(sampler.mean) <= 0x1p40F;
}

/// Writes the normals of two words of each block, and adds to the doubts.
template <bool Sines, bool Cosines>
HWY_NOINLINE void bracket_normals(const NormalSampler<float> sampler, const Words& words,
                                  std::uint32_t word, std::uint32_t slots, void* const* places,
                                  Doubts& doubts) {
  alignas(64) float lengths[tile_slots];
  alignas(64) float middles[2][tile_slots];
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    store(rough_squared_radius(sampler.arithmetic.vendor, load(words.by_word[word] + slot)),
          lengths + slot);
  }
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const F32 length = sqrt(load(lengths + slot)) * sampler.std;
    store(length, lengths + slot);
    const RoughDirection direction = rough_direction(load(words.by_word[word + 1] + slot));
    const F32 scale = from_bits(to_bits(length) ^ direction.sign);
    if (Sines) store(fma(direction.nearby.first, scale, sampler.mean), middles[0] + slot);
    if (Cosines) store(fma(direction.nearby.second, scale, sampler.mean), middles[1] + slot);
  }

  // The two paths round the normal five times, and the mean three times. A bracket is wider than
  // that, so the exact float cannot be a tie at its very end.
  const float margin = std::fabs(sampler.mean) * 0x1p-22F + 0x1p-100F;
  auto* const sines = static_cast<std::uint16_t*>(places[word]);
  auto* const cosines = static_cast<std::uint16_t*>(places[word + 1]);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const F32 reach = fma(load(lengths + slot), rough_normal_error, margin);
    U32 differences = 0U;
    const auto put = [&](const F32& middle, std::uint16_t* out) HWY_ATTR {
      const U32 rounded = to_bits(middle + reach) + 0x8000U;
      differences = differences | (rounded ^ (to_bits(middle - reach) + 0x8000U));
      store(high_halves(rounded), out + slot);
    };
    if (Sines) put(load(middles[0] + slot), sines);
    if (Cosines) put(load(middles[1] + slot), cosines);
    doubts.add_all_but(differences >> 16 == 0U, word * tile_slots + slot);
  }
}

/// Overwrites pairs that are in doubt with exact ones, once they make a batch or on `flush`.
class ExactPairs {
 public:
  explicit ExactPairs(const NormalSampler<float>& sampler) : sampler_(sampler) {
    for (WordArray& array : listed_) store(U32{0U}, array);
  }

  /// `by_word` and `places` are those of the pair.
  void add(const WordArray* by_word, void* const* places, std::uint32_t slot) {
    for (int side = 0; side < 2; ++side) {
      listed_[side][count_] = by_word[side][slot];
      auto* const place = static_cast<BFloat16*>(places[side]);
      outs_[side][count_] = place != nullptr ? place + slot : nullptr;
    }
    if (++count_ == lane_count) flush();
  }

  void flush() {
    if (count_ == 0) return;
    alignas(64) float exact[2][lane_count];
    void* const places[2] = {exact[0], exact[1]};
    sample_words(sampler_, listed_, lane_count, places, Stores::cached);
    for (int side = 0; side < 2; ++side) {
      for (std::uint32_t i = 0; i < count_; ++i) {
        if (outs_[side][i] != nullptr) *outs_[side][i] = BFloat16(exact[side][i]);
      }
    }
    count_ = 0;
  }

 private:
  alignas(64) WordArray listed_[2];
  BFloat16* outs_[2][lane_count];
  NormalSampler<float> sampler_;
  std::uint32_t count_ = 0;
};

void bracket_tile(const NormalSampler<float>& sampler, const Words& words, std::uint32_t slots,
                  void* const* places, ExactPairs& exact) {
  Doubts doubts;
  for (std::uint32_t word = 0; word < 4; word += 2) {
    const bool sines = places[word] != nullptr;
    const bool cosines = places[word + 1] != nullptr;
    if (!sines && !cosines) continue;
    const auto bracket = !cosines ? bracket_normals<true, false>
                         : !sines ? bracket_normals<false, true>
                                  : bracket_normals<true, true>;
    bracket(sampler, words, word, slots, places, doubts);
  }
  while (!doubts.empty()) {
    const std::uint32_t position = doubts.take();
    const std::uint32_t word = position / tile_slots;
    exact.add(words.by_word + word, places + word, position % tile_slots);
  }
}

// Their stores never bypass the cache, since some are overwritten at once.

void sample_bfloat16_normals(const AnySampler& any, const Words& words, std::uint32_t slots,
                             void* const* places, Stores /*stores*/) {
  const auto sampler = any.as<NormalSampler<float>>();
  ExactPairs exact(sampler);
  bracket_tile(sampler, words, slots, places, exact);
  exact.flush();
}

/// One tile has too few doubts to fill a batch, so these share theirs.
void resume_bfloat16_normals(const Kernels& kernels, const Resumption& from, const AnySampler& any,
                             const Destinations& destinations, Stores /*stores*/) {
  const auto sampler = any.as<NormalSampler<float>>();
  ExactPairs exact(sampler);
  Words words;
  for (std::uint32_t slot = 0; slot < from.slots; slot += tile_slots) {
    const Resumption tile{from.head, from.first_slot + slot,
                          std::min(tile_slots, from.slots - slot), from.block};
    Destinations soon = destinations;
    void* places[4];
    for (int i = 0; i < 4; ++i) places[i] = soon.planes[i] += slot * sizeof(BFloat16);
    kernels.resume_philox(tile, soon, words);
    bracket_tile(sampler, words, tile.slots, places, exact);
  }
  exact.flush();
}

#endif
