// NVIDIA's float normals for AVX2 and AVX-512, in passes that each stay in registers. They give the
// bits of NormalSampler, and tests/cpu/normals_test.cpp holds them to it for every radius and
// angle.

#if HWY_TARGET == HWY_AVX3
#define SHARDRAND_INTRINSIC(name) _mm512_##name
#else
#define SHARDRAND_INTRINSIC(name) _mm256_##name
#endif

#include "cpu/simd/x86_sine.inl"

#undef SHARDRAND_INTRINSIC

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

/// `ideal_sincos`, with the quadrant's bits put to use where they lie.
SHARDRAND_LANE_FN Pair<F32> ideal_direction(const U32& phase) {
  const Pair<F32> unturned = sincos_near_zero(angle_from_axis(phase));
  const U32 turn = (phase << 7) + 0x20000000U;
  Pair<F32> turned = unturned;
  SHARDRAND_FOR_PARTS(float) {
    const auto sine = unturned.first.parts[i];
    const auto cosine = unturned.second.parts[i];
#if HWY_TARGET == HWY_AVX3
    const __mmask16 odd = _mm512_test_epi32_mask(turn.parts[i].raw, _mm512_set1_epi32(1 << 30));
    turned.first.parts[i].raw = _mm512_mask_blend_ps(odd, sine.raw, cosine.raw);
    turned.second.parts[i].raw = _mm512_mask_blend_ps(odd, cosine.raw, sine.raw);
#else
    const __m256 odd = as<float>(hn::Add(turn.parts[i], turn.parts[i])).raw;
    turned.first.parts[i].raw = _mm256_blendv_ps(sine.raw, cosine.raw, odd);
    turned.second.parts[i].raw = _mm256_blendv_ps(cosine.raw, sine.raw, odd);
#endif
  }
  return sign_by_quadrant<float>(turned.first, turned.second, turn);
}

/// Only a mean of -0 would show the sign of a radius of 0.
inline bool has_passes(const NormalSampler<float>& sampler) {
  return sampler.arithmetic.vendor == Vendor::nvidia &&
         bit_cast<std::uint32_t>(sampler.mean) != 0x80000000U;
}

/// `Standard` is for a mean of 0 and a deviation of 1.
template <Math Kind, bool Standard>
HWY_NOINLINE void normal_passes(const NormalSampler<float> sampler,
                                const std::uint32_t (*by_word)[tile_slots], std::uint32_t slots,
                                void* const* places, Stores stores) {
  // AVX2 takes angles through passes of their own. Otherwise the last pass starts from phases.
  constexpr bool from_angles = Kind == Math::gpu && HWY_TARGET == HWY_AVX2;
  alignas(64) float squares[tile_slots];
  alignas(64) float directions[2][tile_slots];
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const F32 angle = normal_angle(Vendor::nvidia, load(by_word[1] + slot));
    store(from_angles ? angle : from_bits(phase_of(angle)), directions[0] + slot);
    store(squared_radius(load(by_word[0] + slot)), squares + slot);
  }
#if HWY_TARGET == HWY_AVX2
  if constexpr (from_angles) sincos_pass(slots, directions[0], directions[1]);
#endif

  auto* const first = static_cast<float*>(places[0]);
  auto* const second = static_cast<float*>(places[1]);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    F32 length = sqrt(load(squares + slot));
    Pair<F32> direction{load(directions[0] + slot), F32{0}};
    if constexpr (Kind == Math::portable) {
      direction = ideal_direction(to_bits(direction.first));
    } else {
#if HWY_TARGET == HWY_AVX2
      direction.second = load(directions[1] + slot);
      length = length * 0x1p-37F;
#else
      direction = exact_direction(to_bits(direction.first));
#endif
    }
    const auto put = [&](const F32& side, float* out) HWY_ATTR {
      if (out == nullptr) return;
      store(Standard ? fma(side, length, 0.0F) : fma(side * length, sampler.std, sampler.mean),
            out + slot, stores);
    };
    put(direction.first, first);
    put(direction.second, second);
  }
}

void run_passes(const NormalSampler<float>& sampler, const std::uint32_t (*by_word)[tile_slots],
                std::uint32_t slots, void* const* places, Stores stores) {
  const bool standard = sampler.mean == 0 && sampler.std == 1;
  const auto exact = standard ? normal_passes<Math::gpu, true> : normal_passes<Math::gpu, false>;
  const auto portable =
      standard ? normal_passes<Math::portable, true> : normal_passes<Math::portable, false>;
  (sampler.arithmetic.math == Math::gpu ? exact : portable)(sampler, by_word, slots, places,
                                                            stores);
}
