// The samplers that take the logarithm of a double, in passes that each stay in registers, for one
// Highway target. tests/cpu/normals_test.cpp holds them to their definitions.
#if SHARDRAND_VECTORS

#include "cpu/simd/doubts.inl"

/// Whether `refined_reciprocal(x)` is sure to be `quotient`, which is 1 / x.
///
/// It starts within 17 * 2^-24 of the truth, as tests/cpu/normals_test.cpp checks, and cubes that
/// error. So it is within 1.9% of half an ulp before it rounds, which matters only near a tie.
SHARDRAND_LANE_FN Mask<double> rounds_alike(const F64& x, const F64& quotient) {
  return fma(fma(-x, quotient, 1.0) * 1.02, quotient, quotient) == quotient;
}

/// Writes `fast_log` of the uniform of two words of each block. NVIDIA's starts from an estimate of
/// a reciprocal, which costs more than dividing.
HWY_NOINLINE void log_pass(Arithmetic arithmetic, bool overlapped, const WordArray* by_word,
                           std::uint32_t slots, double* logs) {
  double* const significands = logs;
  alignas(64) double exponents[tile_slots];
  alignas(64) double reciprocals[tile_slots];
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const U32 words[2] = {load(by_word[0] + slot), load(by_word[1] + slot)};
    const Scaled scaled =
        scale_near_one(above_zero(arithmetic.vendor, steps_of(words, overlapped), 0x1p-53));
    store(scaled.significand, significands + slot);
    store(scaled.exponent, exponents + slot);
    store(1.0 / (scaled.significand + 1.0), reciprocals + slot);
  }
  Doubts doubts;
  for (std::uint32_t slot = 0; arithmetic.is_nvidias() && slot < slots; slot += lane_count) {
    doubts.add_all_but(rounds_alike(load(significands + slot) + 1.0, load(reciprocals + slot)),
                       slot);
  }
  while (!doubts.empty()) {
    std::uint32_t positions[lane_count];
    double listed[lane_count] = {};
    std::uint32_t count = 0;
    for (; count < lane_count && !doubts.empty(); ++count) {
      positions[count] = doubts.take();
      listed[count] = significands[positions[count]];
    }
    store(refined_reciprocal(load(listed) + 1.0), listed);
    for (std::uint32_t i = 0; i < count; ++i) reciprocals[positions[i]] = listed[i];
  }
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const Scaled scaled{load(significands + slot), load(exponents + slot)};
    store(log(scaled, load(reciprocals + slot)), logs + slot);
  }
}

HWY_NOINLINE void sample_words(const NormalSampler<double>& sampler, const WordArray* by_word,
                               std::uint32_t slots, void* const* places, Stores stores) {
  const Vendor vendor = sampler.arithmetic.vendor;
  alignas(64) double logs[tile_slots];
  alignas(64) double half_turns[tile_slots];
  log_pass(sampler.arithmetic, true, by_word, slots, logs);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const U32 words[2] = {load(by_word[2] + slot), load(by_word[3] + slot)};
    store(above_zero(vendor, steps_of(words, true), 0x1p-52), half_turns + slot);
  }
  const auto length = [&](std::uint32_t slot) HWY_ATTR { return sqrt(load(logs + slot) * -2.0); };
  const auto direction = [&](std::uint32_t slot)
                             HWY_ATTR { return sincospi(load(half_turns + slot)); };
  store_normals<2>(sampler, length, direction, slots, places, stores);
}

/// For a sampler whose value is `finish` of its uniform's logarithm.
template <class Finish>
void sample_logs(Arithmetic arithmetic, const Finish finish, const WordArray* by_word,
                 std::uint32_t slots, void* out, Stores stores) {
  alignas(64) double logs[tile_slots];
  log_pass(arithmetic, arithmetic.vendor == Vendor::nvidia, by_word, slots, logs);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    store(finish(load(logs + slot)), static_cast<double*>(out) + slot, stores);
  }
}

void sample_words(const ExponentialSampler<double>& sampler, const WordArray* by_word,
                  std::uint32_t slots, void* const* places, Stores stores) {
  const auto finish = [scale = sampler.minus_scale](const F64& logarithm)
                          HWY_ATTR { return fma(minimum(logarithm, F64{-0x1p-53}), scale, 0.0); };
  sample_logs(sampler.arithmetic, finish, by_word, slots, places[0], stores);
}

void sample_words(const GeometricSampler<double>& sampler, const WordArray* by_word,
                  std::uint32_t slots, void* const* places, Stores stores) {
  const auto finish = [divisor = sampler.log_failure](const F64& logarithm)
                          HWY_ATTR { return ceil(logarithm / divisor); };
  sample_logs(sampler.arithmetic, finish, by_word, slots, places[0], stores);
}

#endif
