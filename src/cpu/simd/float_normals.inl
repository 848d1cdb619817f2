// Float normals in passes that each stay in registers, for one Highway target, and the Cauchy
// values that share their sine. tests/cpu/normals_test.cpp holds both to their samplers, for every
// radius and angle.

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
#include "cpu/simd/x86_sine.inl"
#else
SHARDRAND_LANE_FN Pair<F32> exact_direction(const U32& phase) { return nvidia_sincos(phase); }
#endif
#if HWY_TARGET != HWY_AVX3
SHARDRAND_LANE_FN U32 phase_of(const F32& angle) { return nvidia_phase(angle); }
#endif

/// -2 log u, but 0 for -0. It takes the steps of `log` on -2 m, and powers of two round nothing.
SHARDRAND_LANE_FN F32 squared_radius(const U32& word) {
#if HWY_TARGET == HWY_AVX3
  const F32 minus_2u = fma(to_float(word), -0x1p-31F, -0x1p-32F);
  const F32 scale = from_bits((0xFFAAAAAAU - to_bits(minus_2u)) & 0xFF800000U);  // 2^-exponent
  const F32 m = fma(minus_2u, scale, 2.0F);
  F32 minus_exponent;
  SHARDRAND_FOR_PARTS(float) minus_exponent.parts[i].raw = _mm512_getexp_ps(scale.parts[i].raw);
  const Pair<F32> octaves{minus_exponent, 2 * log_of_two};
#else
  const U32 u = to_bits(unit_uniform<float>(Vendor::nvidia, &word));
  const U32 exponent = (u - two_thirds_bits) & 0xFF800000U;
  const F32 m = fma(from_bits(u - exponent), -2.0F, 2.0F);
  const Pair<F32> octaves{signed_to_float(exponent), -0x1p-22F * log_of_two};
#endif
  return fma(octaves.first, octaves.second, log_near_one<-2>(m));
}

/// With one side, it makes the sines of phases that are `lead` ahead.
template <Math Kind, int Sides>
HWY_NOINLINE void nvidia_normals(const NormalSampler<float>& sampler, const WordArray* by_word,
                                 std::uint32_t lead, std::uint32_t slots, void* const* places,
                                 Stores stores) {
  // AVX2's sine has passes of its own, which leave the last one too short to hide a root.
  constexpr bool has_sine_pass = Kind == Math::gpu && HWY_TARGET == HWY_AVX2;
  alignas(64) float radii[tile_slots];
  alignas(64) float sides[2][tile_slots];
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const F32 square = squared_radius(load(by_word[0] + slot));
    const F32 angle = normal_angle(Vendor::nvidia, load(by_word[1] + slot));
    store(has_sine_pass ? sqrt(square) : square, radii + slot);
    store(has_sine_pass ? angle : from_bits(phase_of(angle)), sides[0] + slot);
  }
#if HWY_TARGET == HWY_AVX2
  if constexpr (has_sine_pass) sine_pass<Sides>(slots, sides[0], sides[1], lead);
#endif
  const auto length = [&](std::uint32_t slot) HWY_ATTR {
    return has_sine_pass ? load(radii + slot) * 0x1p-37F : sqrt(load(radii + slot));
  };
  const auto direction = [&](std::uint32_t slot) HWY_ATTR {
    if constexpr (Kind == Math::portable) return ideal_sincos(to_bits(load(sides[0] + slot)));
#if HWY_TARGET == HWY_AVX2
    return Pair<F32>{load(sides[0] + slot), load(sides[Sides - 1] + slot)};
#else
    return exact_direction(to_bits(load(sides[0] + slot)) + (Sides == 1 ? lead : 0));
#endif
  };
  store_normals<Sides>(sampler, length, direction, slots, places, stores);
}

void sample_words(const NormalSampler<float>& sampler, const WordArray* by_word,
                  std::uint32_t slots, void* const* places, Stores stores) {
  // The passes drop the signs of zeros, which only a mean of -0 would show.
  if (sampler.arithmetic.vendor != Vendor::nvidia ||
      bit_cast<std::uint32_t>(sampler.mean) == sign_bit) {
    sample_words<>(sampler, by_word, slots, places, stores);
  } else if (sampler.arithmetic.math == Math::portable) {
    nvidia_normals<Math::portable, 2>(sampler, by_word, 0, slots, places, stores);
  } else if (places[0] == nullptr) {
    constexpr std::uint32_t quarter_turn = 1 << 23;  // which makes a cosine of the sine
    nvidia_normals<Math::gpu, 1>(sampler, by_word, quarter_turn, slots, places + 1, stores);
  } else if (places[1] == nullptr) {
    nvidia_normals<Math::gpu, 1>(sampler, by_word, 0, slots, places, stores);
  } else {
    nvidia_normals<Math::gpu, 2>(sampler, by_word, 0, slots, places, stores);
  }
}

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
HWY_NOINLINE void sample_words(const CauchySampler<float>& shared, const WordArray* by_word,
                               std::uint32_t slots, void* const* places, Stores stores) {
  const CauchySampler<float> sampler = shared;  // a copy, which the stores cannot alias
  if (!sampler.arithmetic.is_nvidias()) {
    return sample_words<>(sampler, by_word, slots, places, stores);
  }
  alignas(64) std::uint32_t signs[tile_slots];
  alignas(64) float sines[tile_slots];
  alignas(64) float cosines[tile_slots];
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const U32 word = load(by_word[0] + slot);
    const U32 angle = to_bits(cauchy_angle<float>(unit_uniform<float>(Vendor::nvidia, &word)));
    store(angle & sign_bit, signs + slot);
    store(from_bits(angle & ~sign_bit), sines + slot);
  }
  sine_pass(slots, sines, cosines);  // their common power of two cancels
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const F32 sine = from_bits(to_bits(load(sines + slot)) ^ load(signs + slot));
    const F32 tangent = sine * nvidia_reciprocal(load(cosines + slot));
    store(fma(tangent, sampler.sigma, sampler.median), static_cast<float*>(places[0]) + slot,
          stores);
  }
}
#endif
