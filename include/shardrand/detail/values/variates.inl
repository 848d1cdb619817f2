// What cuRAND and rocRAND make of Philox words, and the functions that PyTorch applies to that,
// over lanes (see lanes.hpp).

// Returns the GPU's own result when this code runs on the vendor that `arithmetic` asks for.
#ifdef SHARDRAND_DEVICE_PASS
#define SHARDRAND_PREFER_HARDWARE(arithmetic, call) \
  if (hardware::serves(arithmetic)) return hardware::call
#else
#define SHARDRAND_PREFER_HARDWARE(arithmetic, call) static_cast<void>(arithmetic)
#endif

/// Exact for `high` below 2^21.
SHARDRAND_LANE_FN F64 join_as_double(U32 high, U32 low) {
  return fma(to_double(high), 0x1p32, to_double(low));
}

/// Counts `steps` of a size, from half a step (NVIDIA) or a whole one (AMD), so never gives 0.
template <class Real>
SHARDRAND_LANE_FN Lanes<Real> above_zero(Vendor vendor, Lanes<Real> steps, Real step) {
  return fma(steps, step, vendor == Vendor::nvidia ? step / 2 : step);
}

SHARDRAND_LANE_FN F64 overlapped_53_bits(const U32* words) {
  return join_as_double(words[1] >> 11, words[0] ^ words[1] << 21);
}

/// A uniform in (0, 1], from one word for float and two for double.
template <class Real>
SHARDRAND_LANE_FN Lanes<Real> unit_uniform(Vendor vendor, const U32* words) {
  if constexpr (std::is_same_v<Real, float>) {
    return above_zero(vendor, to_float(words[0]), 0x1p-32F);
  } else if (vendor == Vendor::nvidia) {
    return above_zero(vendor, overlapped_53_bits(words), 0x1p-53);
  } else {
    return above_zero(vendor, join_as_double(words[1] >> 11, words[0]), 0x1p-53);
  }
}

/// `curand_uniform`. Only the wanted lanes move on.
template <class Engine>
SHARDRAND_LANE_FN F32 next_uniform(Engine& engine, const Flags& is_wanted) {
  const U32 word = next_word(engine, is_wanted);
  return unit_uniform<float>(Vendor::nvidia, &word);
}

template <class Real>
SHARDRAND_LANE_FN Lanes<Real> fast_log(Arithmetic arithmetic, Lanes<Real> x) {
  SHARDRAND_PREFER_HARDWARE(arithmetic, fast_log(x));
  if (arithmetic.is_nvidias()) return nvidia_log(x);
  return log(x);
}

/// Both vendors' `__logf`.
SHARDRAND_LANE_FN F32 intrinsic_log(Arithmetic arithmetic, F32 x) {
  SHARDRAND_PREFER_HARDWARE(arithmetic, intrinsic_log(x));
  return fast_log<float>(arithmetic, x);
}

template <class Real>
SHARDRAND_LANE_FN Lanes<Real> radius(Lanes<Real> u) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return hardware::radius(u);  // has the same bits
#endif
  return sqrt(log(u) * Real{-2});
}

/// Callers start on the radius, a long chain, so that a CPU works on the direction meanwhile.
template <class Number>
SHARDRAND_LANE_FN Pair<Number> box_muller(Number length, const Pair<Number>& direction) {
  return {direction.first * length, direction.second * length};
}

SHARDRAND_LANE_FN F32 normal_angle(Vendor vendor, U32 word) {
  return above_zero(vendor, to_float(word), 0x1.921fb6p-30F);
}

SHARDRAND_LANE_FN Pair<F32> normal_direction(Arithmetic arithmetic, F32 angle) {
  SHARDRAND_PREFER_HARDWARE(arithmetic, direction(angle));
  if (arithmetic.vendor == Vendor::amd) return sincos<float>(angle);
  const U32 phase = nvidia_phase(angle);
  if (arithmetic.math == Math::gpu) return nvidia_sincos(phase);
  return ideal_sincos(phase);
}

/// Two standard normals, sine first, from two words for float and four for double.
template <class Real>
SHARDRAND_LANE_FN Pair<Lanes<Real>> standard_normals(Arithmetic arithmetic, const U32* words) {
  const Vendor vendor = arithmetic.vendor;
  if constexpr (std::is_same_v<Real, float>) {
    const F32 u = unit_uniform<float>(vendor, words);
    const F32 angle = normal_angle(vendor, words[1]);
    SHARDRAND_PREFER_HARDWARE(arithmetic, box_muller(u, angle));
    const F32 length = radius<float>(u);
    return box_muller(length, normal_direction(arithmetic, angle));
  } else {
    const F64 u = above_zero(vendor, overlapped_53_bits(words), 0x1p-53);
    const F64 half_turns = above_zero(vendor, overlapped_53_bits(words + 2), 0x1p-52);
    SHARDRAND_PREFER_HARDWARE(arithmetic, box_muller(u, half_turns));
    const F64 length = sqrt(fast_log<double>(arithmetic, u) * -2.0);
    return box_muller(length, sincospi(half_turns));
  }
}

/// The `log1p` of a parameter, for which the host has already worked out `modelled`.
template <class Real>
SHARDRAND_LANE_FN Real fast_log1p(Arithmetic arithmetic, [[maybe_unused]] Real x, Real modelled) {
  SHARDRAND_PREFER_HARDWARE(arithmetic, fast_log1p(x));
  return modelled;
}

template <class Real>
SHARDRAND_LANE_FN Lanes<Real> fast_exp(Arithmetic arithmetic, Lanes<Real> x) {
  SHARDRAND_PREFER_HARDWARE(arithmetic, fast_exp(x));
  if (arithmetic.is_nvidias()) return nvidia_exp(x);
  return exp(x);
}

template <class Real>
SHARDRAND_LANE_FN Lanes<Real> fast_tan(Arithmetic arithmetic, Lanes<Real> x) {
  SHARDRAND_PREFER_HARDWARE(arithmetic, fast_tan(x));
  if (arithmetic.is_nvidias()) return nvidia_tan(x);
  const Pair<Lanes<Real>> direction = sincos<Real>(x);
  return direction.first / direction.second;
}

/// The step that ends a sampler. AMD's compiler merges PyTorch's with the cast to float16.
template <class Real>
SHARDRAND_LANE_FN Lanes<Real> last_fma([[maybe_unused]] Arithmetic arithmetic, Lanes<Real> x,
                                       Real scale, Real shift) {
#if defined(SHARDRAND_DEVICE_PASS) && !defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<Real, float>) {
    if (arithmetic.to_float16)
      SHARDRAND_PREFER_HARDWARE(arithmetic, fma_to_float16(x, scale, shift));
  }
#endif
  return fma(x, scale, shift);
}

#undef SHARDRAND_PREFER_HARDWARE
