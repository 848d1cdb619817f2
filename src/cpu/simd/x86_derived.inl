// NVIDIA's float log-normal and Cauchy values for AVX2 and AVX-512, over the faster forms of its
// normals and its sine. tests/cpu/normals_test.cpp holds them to their samplers.

inline bool has_passes(const LogNormalSampler<float>& sampler) {
  return has_passes(sampler.normal);
}

HWY_NOINLINE void run_passes(const LogNormalSampler<float> sampler,
                             const std::uint32_t (*by_word)[tile_slots], std::uint32_t slots,
                             void* const* places, Stores stores) {
  alignas(64) float logs[2][tile_slots];
  void* const of_logs[2] = {logs[0], logs[1]};
  run_passes(sampler.normal, by_word, slots, of_logs, Stores::cached);
  for (int place = 0; place < 2; ++place) {
    auto* const out = static_cast<float*>(places[place]);
    for (std::uint32_t slot = 0; out != nullptr && slot < slots; slot += lane_count) {
      store(fast_exp<float>(sampler.normal.arithmetic, load(logs[place] + slot)), out + slot,
            stores);
    }
  }
}

inline bool has_passes(const CauchySampler<float>& sampler) {
  return sampler.arithmetic.is_nvidias();
}

HWY_NOINLINE void run_passes(const CauchySampler<float> sampler,
                             const std::uint32_t (*by_word)[tile_slots], std::uint32_t slots,
                             void* const* places, Stores stores) {
  alignas(64) std::uint32_t signs[tile_slots];
  alignas(64) float sines[tile_slots];
  alignas(64) float cosines[tile_slots];
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const U32 word = load(by_word[0] + slot);
    const U32 angle = to_bits(cauchy_angle<float>(unit_uniform<float>(Vendor::nvidia, &word)));
    store(angle & sign_bit, signs + slot);
    store(from_bits(angle & ~sign_bit), sines + slot);
  }
  sincos_pass(slots, sines, cosines);  // their common power of two cancels
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const F32 sine = from_bits(to_bits(load(sines + slot)) ^ load(signs + slot));
    const F32 tangent = sine * nvidia_reciprocal(load(cosines + slot));
    store(fma(tangent, sampler.sigma, sampler.median), static_cast<float*>(places[0]) + slot,
          stores);
  }
}
