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

/// Overwrites the pairs that are in doubt with exact ones.
void settle(const NormalSampler<float>& sampler, const Words& words, Doubts& doubts,
            void* const* places) {
  std::uint32_t positions[lane_count];
  while (const std::uint32_t count = doubts.take(positions)) {
    alignas(64) WordArray listed[2];
    alignas(64) float exact[2][lane_count];
    for (unsigned side = 0; side < 2; ++side) {
      store(U32{0U}, listed[side]);
      for (std::uint32_t i = 0; i < count; ++i) {
        listed[side][i] =
            words.by_word[positions[i] / tile_slots + side][positions[i] % tile_slots];
      }
    }
    void* const sides[2] = {exact[0], exact[1]};
    sample_words(sampler, listed, lane_count, sides, Stores::cached);
    for (std::uint32_t i = 0; i < count; ++i) {
      for (unsigned side = 0; side < 2; ++side) {
        auto* const out = static_cast<BFloat16*>(places[positions[i] / tile_slots + side]);
        if (out != nullptr) out[positions[i] % tile_slots] = BFloat16(exact[side][i]);
      }
    }
  }
}

/// Its stores never bypass the cache, since some are overwritten at once.
void bfloat16_normals_pass(const AnySampler& any, const Words& words, std::uint32_t slots,
                           void* const* places, Stores /*stores*/) {
  const auto sampler = any.as<NormalSampler<float>>();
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
  settle(sampler, words, doubts, places);
}

#endif
