// NVIDIA's fast logarithm, exponential, reciprocal and root, bit for bit, and the functions that
// its compiler builds from them, over lanes (see lanes.hpp).

inline constexpr std::uint32_t sign_bit = 0x80000000;
inline constexpr std::uint32_t fraction_bits = 0x7FFFFF;
inline constexpr std::uint32_t bits_of_one = 0x3F800000;

/// `lg2.approx`, for positive normal numbers.
SHARDRAND_LANE_FN F32 nvidia_log2(F32 x) {
  const Fixed fraction = interpolate<Log2Unit>(to_bits(x) & fraction_bits);
  const U32 high = fraction.high + (((to_bits(x) >> 23) - 127U) << 16);
  // The hardware drops two bits, and takes the complement of a negative sum as its magnitude.
  const U32 negative = spread_top_bit(to_bits(x) - bits_of_one);
  const F32 size =
      truncated_float({high ^ negative, (fraction.low ^ negative) & (Fixed::low_bits - 3)});
  return select(x == 1.0F, F32{0.0F}, from_bits(to_bits(size * 0x1p-38F) | (negative & sign_bit)));
}

/// `ex2.approx.ftz`.
SHARDRAND_LANE_FN F32 nvidia_exp2(F32 x) {
  x = minimum(maximum(x, F32{-127.0F}), F32{128.0F});
  const U32 steps = truncate(from_bits(to_bits(x) & ~sign_bit) * 0x1p23F);
  // A negative number is complemented, unless it is whole.
  const U32 negative = spread_top_bit(to_bits(x));
  const U32 is_whole = ((steps & fraction_bits) - 1U) >> 31;
  const U32 fixed = (steps ^ negative) + (is_whole & negative);
  const F32 significand = truncated_float(interpolate<Exp2Unit>(fixed & fraction_bits)) * 0x1p-38F;
  const F32 power = from_bits(to_bits(significand) + (fixed & ~fraction_bits));
  return zero_unless(0x1p-126F <= power, power);
}

/// 2^39 / (1 + fraction * 2^-23). Its segments are half as long as the others.
SHARDRAND_LANE_FN Fixed reciprocal_of_significand(U32 fraction) {
  const U32 x = fraction & 0xFFFFU;
  return interpolate<ReciprocalUnit>(row_of<ReciprocalUnit>(fraction >> 16), x,
                                     truncated_square(x << 1));
}

/// `rcp.approx`, for magnitudes from 2^-125 to 2^125.
SHARDRAND_LANE_FN F32 nvidia_reciprocal(F32 x) {
  const F32 scaled = truncated_float(reciprocal_of_significand(to_bits(x) & fraction_bits));
  // Subtracting the sign bit sets it, as adding would.
  return from_bits(to_bits(scaled) + (bits_of_one - (39U << 23)) - (to_bits(x) & ~fraction_bits));
}

/// `rcp.approx.ftz.f64`, which reads and writes high words. For magnitudes from 2^-1021 to 2^1021.
SHARDRAND_LANE_FN F64 nvidia_reciprocal(F64 x) {
  constexpr std::uint32_t biases = (2 * 1023 - 2) << 20;
  const U32 high = high_words(to_bits(x));
  const Fixed result = reciprocal_of_significand(high << 3 & fraction_bits);
  const U32 significand =
      result.high << 4 | result.low >> 18;  // its leading 1 adds to the exponent
  return from_bits(widen(significand + biases - (high & 0xFFF00000U)) << 32);
}

/// `sqrt.approx`, for positive normal numbers.
SHARDRAND_LANE_FN F32 nvidia_sqrt(F32 x) {
  constexpr std::uint32_t two_binades = 0xFFFFFF;
  const U32 lifted = to_bits(x) + (1U << 23);  // now even exponents have a clear last bit
  const F32 root = truncated_float(interpolate<RootUnit>(lifted & two_binades)) * 0x1p-40F;
  return from_bits(to_bits(root) + (((lifted >> 24) - 64U) << 23));
}

/// `rsqrt.approx`, for positive normal numbers. Powers of 4 are exact.
SHARDRAND_LANE_FN F32 nvidia_rsqrt(F32 x) {
  const U32 lifted = to_bits(x) + (1U << 23);
  const U32 position = lifted & 0xFFFFFFU;
  const F32 estimate = truncated_float(interpolate<ReciprocalRootUnit>(position)) * 0x1p-40F;
  const U32 root = select(position == 0U, U32{bits_of_one}, to_bits(estimate));
  return from_bits(root - (((lifted >> 24) - 64U) << 23));
}

/// `__logf`, for positive normal numbers.
SHARDRAND_LANE_FN F32 nvidia_log(F32 x) { return nvidia_log2(x) * log_of_two; }

/// `__expf`. It reaches subnormal numbers by squaring.
SHARDRAND_LANE_FN F32 nvidia_exp(F32 x) {
  const F32 exponent = x * 0x1.715476p+0F;
  const auto is_tiny = exponent < -126.0F;
  const F32 power = nvidia_exp2(select(is_tiny, exponent * 0.5F, exponent));
  return power * select(is_tiny, power, F32{1.0F});
}

/// `__tanf`, for |x| < pi/2.
SHARDRAND_LANE_FN F32 nvidia_tan(F32 x) {
  const Pair<F32> direction = nvidia_sincos(nvidia_phase(from_bits(to_bits(x) & ~sign_bit)));
  const F32 sine = from_bits(to_bits(direction.first) ^ (to_bits(x) & sign_bit));
  return sine * nvidia_reciprocal(direction.second);
}

/// Nearly always 1 / x, correctly rounded.
SHARDRAND_LANE_FN F64 refined_reciprocal(F64 x) {
  const F64 estimate = nvidia_reciprocal(x);
  const F64 error = fma(-x, estimate, 1.0);
  return fma(fma(error, error, error), estimate, estimate);
}

/// For positive normal numbers.
SHARDRAND_LANE_FN F64 nvidia_log(F64 x) {
  const Scaled scaled = scale_near_one(x);
  return log(scaled, refined_reciprocal(scaled.significand + 1.0));
}

SHARDRAND_LANE_FN F64 nvidia_exp(F64 x) { return exp(x); }

/// For |x| <= pi/2. The constants are those in nvcc 13's PTX.
SHARDRAND_LANE_FN F64 nvidia_tan(F64 x) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  const auto is_turned = 0.5 < from_bits(to_bits(x) & ~sign) * 0x1.45f306dc9c883p-1;
  const F64 turns = select(is_turned, from_bits((to_bits(x) & sign) | to_bits(F64{1.0})), F64{0.0});
  const F64 rest = fma(turns, -0x1.b839a252049c0p-104,
                       fma(turns, -0x1.1a62633145c00p-54, fma(turns, -pi_high / 2, x)));
  const F64 square = rest * rest;
  const F64 series =
      square * horner(square, 0x1.48dac2799bcb9p-17, -0x1.9757c5b27ebb1p-16, 0x1.980e90fd91e04p-15,
                      -0x1.ae2b0417d7e1dp-16, 0x1.19f5341bfba57p-14, 0x1.5e791a00f6919p-14,
                      0x1.ff2e7fadec73ap-13, 0x1.34bc1b206da62p-11, 0x1.7db18ef2f83f9p-10,
                      0x1.d6d2e7ae49fbcp-9, 0x1.226e3a816a776p-7, 0x1.664f485d25660p-6,
                      0x1.ba1ba1babf31dp-5, 0x1.11111111105d2p-3, 0x1.555555555555ep-2);
  const F64 tangent = fma(series, rest, rest);
  const F64 minus_cotangent = -refined_reciprocal(tangent);
  const F64 error =
      fma(minus_cotangent, fma(series, rest, rest - tangent), fma(tangent, minus_cotangent, 1.0));
  return select(is_turned, fma(error, minus_cotangent, minus_cotangent), tangent);
}
