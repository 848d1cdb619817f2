// The precise functions of CUDA's math library, bit for bit, over lanes (see lanes.hpp), for the
// arguments that PyTorch's samplers give them. The coefficients are those in nvcc 13's PTX.

inline constexpr float log2_of_e = 0x1.715476p+0F;

/// A product that no compiler can fuse with the addition that follows it.
template <class Number>
SHARDRAND_LANE_FN Number product(const Number& a, const Number& b) {
  return fma(a, b, Number(0));
}

/// It never gives -0.
template <class Number>
SHARDRAND_LANE_FN Number floor(const Number& x) {
  return 0 - ceil(-x);
}

/// For x of 0 or more.
SHARDRAND_LANE_FN F32 precise_log(F32 x) {
  const Flags is_subnormal = x < 0x1p-126F;
  const U32 lifted = to_bits(select(is_subnormal, x * 0x1p23F, x));
  const U32 exponent = (lifted - two_thirds_bits) & 0xFF800000U;
  const F32 power =
      fma(signed_to_float(exponent), 0x1p-23F, select(is_subnormal, F32{-23}, F32{0}));
  const F32 logarithm = fma(power, log_of_two, log_near_one(from_bits(lifted - exponent) - 1));
  return select(x == 0, F32{-infinity<float>}, select(x < infinity<float>, logarithm, x));
}

/// For 0, and normal numbers above it.
SHARDRAND_LANE_FN F64 precise_log(F64 x) {
  return select(x == 0, F64{-infinity<double>}, select(x < infinity<double>, nvidia_log(x), x));
}

/// For -1/2 <= x < 0.
SHARDRAND_LANE_FN F32 precise_log1p(F32 x) {
  const auto is_doubled = x < -0.25F;
  const F32 m = select(is_doubled, fma(x, 2.0F, 1.0F), x);
  const F32 series =
      horner(m, -0x1.737efp-5F, 0x1.b00024p-4F, -0x1.0ef1cp-3F, 0x1.28c8eap-3F, -0x1.54d1bap-3F,
             0x1.995f3cp-3F, -0x1.000084p-2F, 0x1.5555ccp-2F, -0.5F);
  return fma(m * series, m, m) - zero_unless(is_doubled, F32{log_of_two});
}

/// For -1 < x < 0.
SHARDRAND_LANE_FN F64 precise_log1p(F64 x) {
  const F64 excess = product(x, x / (x + 2));
  const F64 t = x - excess;
  const F64 series = horner(t * t, 0x1.372fb2fbe14b5p-20, 0x1.087ffceb2dc44p-18,
                            0x1.3b9ff890f468cp-16, 0x1.7457efd51baf8p-14, 0x1.c71c8de3ce825p-12,
                            0x1.249248fa4661fp-9, 0x1.99999999d70c4p-7, 0x1.5555555555462p-4);
  return select(x <= -0x1.99999p-2, nvidia_log(1 + x), x + fma(t * t * series, t, -excess));
}

/// For 0 <= x <= 64.
SHARDRAND_LANE_FN F32 precise_exp(F32 x) {
  // CUDA rounds the product with 252 down.
  const F32 share = fma(x, 0x1.77313ap-8F, 0.5F);
  const F32 nearest = product(share, F32{252.0F});
  const U32 biased = truncate(toward_zero(nearest, fma(share, 252.0F, -nearest)));
  const F32 whole = signed_to_float(biased) - 126.0F;
  return nvidia_exp2(fma(x, 0x1.4ae0cp-26F, fma(x, log2_of_e, -whole))) *
         from_bits((biased + 1U) << 23);
}

/// A number in twice the precision. `low` is what rounding took from `high`.
template <class Number>
struct Extended {
  Number high, low;
};

template <class Number>
SHARDRAND_LANE_FN Extended<Number> extended_sum(const Number& larger, const Number& smaller) {
  const Number high = larger + smaller;
  return {high, smaller + (larger - high)};
}

/// For positive normal numbers.
SHARDRAND_LANE_FN Extended<F32> extended_log2(F32 x) {
  const U32 exponent_bits = (to_bits(x) - 0x3F3504F3U) & 0xFF800000U;
  const F32 exponent = product(signed_to_float(exponent_bits), F32{0x1p-23F});
  const F32 significand = from_bits(to_bits(x) - exponent_bits);
  const F32 above_one = significand - 1;
  const F32 reciprocal = nvidia_reciprocal(significand + 1);
  const F32 t = product(2 * above_one, reciprocal);
  const F32 t_low = reciprocal * fma(-t, above_one, 2 * (above_one - t));
  const F32 series =
      t * t * horner(t * t, 0x1.5865c8p-11F, 0x1.a5cfb6p-9F, 0x1.2776e6p-6F, 0x1.ec709ep-4F);
  const F32 head = fma(t, log2_of_e, exponent);
  const F32 linear =
      fma(t, 0x1.4abc68p-26F, fma(t_low, log2_of_e, fma(t, log2_of_e, exponent - head)));
  return extended_sum(head, fma(series, t, fma(3 * series, t_low, linear)));
}

/// For positive normal numbers.
SHARDRAND_LANE_FN Extended<F64> extended_log(F64 x) {
  const auto [significand, exponent] = scale_near_one(x);
  const F64 above_one = significand - 1;
  const F64 reciprocal = refined_reciprocal(significand + 1);
  const F64 t = fma(above_one, reciprocal, above_one * reciprocal);
  const F64 t_low = product(reciprocal, fma(-t, above_one, 2 * (above_one - t)));
  const F64 t2 = t * t;
  const F64 t3 = t2 * t;
  const F64 t3_low = fma(fma(t, 2 * t_low, fma(t, t, -t2)), t, fma(t2, t_low, fma(t2, t, -t3)));

  constexpr Extended<double> twelfth{0x1.5555555555555p-4, -0x1.6a4cb00b9e7bp-59};
  const F64 rest = horner(t2, 0x1.0f5ff7d2cafe2p-20, 0x1.0f5d241ad3b5ap-18, 0x1.3b20a75488a3fp-16,
                          0x1.745cde4faecd5p-14, 0x1.c71c7258a578bp-12, 0x1.249249242b91p-9,
                          0x1.9999999999dfbp-7);
  const F64 first = fma(t2, rest, twelfth.high);
  const auto series = extended_sum(first, fma(t2, rest, twelfth.high - first) + twelfth.low);
  const F64 cubic = product(series.high, t3);
  const auto odd_powers = extended_sum(
      cubic, fma(series.low, t3, fma(series.high, t3_low, fma(series.high, t3, -cubic))));
  const auto rough = extended_sum(t, odd_powers.high);
  const auto near_one = extended_sum(rough.high, t_low + (odd_powers.low + rough.low));
  const F64 head = fma(exponent, ln2_high, near_one.high);
  const F64 head_error = fma(exponent, -ln2_high, head) - near_one.high;
  return extended_sum(head, fma(exponent, ln2_low, near_one.low - head_error));
}

/// For 0 <= x <= 1 < y.
SHARDRAND_LANE_FN F32 precise_pow(F32 x, F32 y) {
  const Extended<F32> logarithm = extended_log2(x);
  const F32 high = product(logarithm.high, y);
  const auto whole = round_product(high, 1.0F);
  const F32 rest = fma(logarithm.low, y, fma(logarithm.high, y, -high)) + (high - whole.number);
  const F32 power =
      scale_by_power_of_two<float>(horner(rest, 0x1.3f971cp-13F, 0x1.5f0bdap-10F, 0x1.3b30acp-7F,
                                          0x1.c6af76p-5F, 0x1.ebfbd8p-3F, log_of_two, 1.0F),
                                   whole.bits);
  return select(x == 0 || x == 1, x, zero_unless(-152 <= high, power));
}

SHARDRAND_LANE_FN F64 precise_pow(F64 x, F64 y) {
  const Extended<F64> logarithm = extended_log(x);
  const F64 high = product(logarithm.high, y);
  const auto exponent = extended_sum(high, fma(logarithm.low, y, fma(logarithm.high, y, -high)));
  const F64 power = exp(exponent.high);
  return select(x == 0 || x == 1, x,
                select(-745 < exponent.high, fma(power, exponent.low, power), F64{0.0}));
}

/// Rounds a step of a function to a floating dtype, where PyTorch computes in the tensor's own.
struct RoundsTo {
  DType dtype;

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool has_16_bits() const {
    return dtype == DType::float16 || dtype == DType::bfloat16;
  }
  SHARDRAND_LANE_FN F64 operator()(F64 x) const { return x; }
  /// For x of 0 or more. It does not overflow, so a count beyond float16's range stays finite.
  SHARDRAND_LANE_FN F32 operator()(F32 x) const {
    if (!has_16_bits()) return x;
    const int dropped = dtype == DType::float16 ? 13 : 16;
    const U32 half = ((to_bits(x) >> dropped) & 1U) + ((1U << (dropped - 1)) - 1);
    const F32 nearest = from_bits((to_bits(x) + half) >> dropped << dropped);
    if (dtype == DType::bfloat16) return nearest;
    return select(x < 0x1p-14F, product(x, F32{1}) + 0.5F - 0.5F, nearest);
  }
};
