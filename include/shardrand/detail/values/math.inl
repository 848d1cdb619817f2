// Elementary functions from IEEE operations alone, over lanes (see lanes.hpp). The logarithms, and
// the float64 exponential and sine, take the steps that NVIDIA's math library takes, less the
// special cases that cannot occur here, so they give its bits.

/// Highest power first.
template <class Real, class... Rest>
SHARDRAND_LANE_FN Lanes<Real> horner(Lanes<Real> x, Real highest, Rest... rest) {
  Lanes<Real> sum = highest;
  ((sum = fma(sum, x, rest)), ...);
  return sum;
}

/// Factor * log(1 + m / Factor), for 1 + m / Factor from 2/3 to 4/3. A Factor that is a power of
/// two scales the result without changing how it rounds.
template <int Factor = 1>
SHARDRAND_LANE_FN F32 log_near_one(F32 m) {
  constexpr float k = 1.0F / Factor;
  constexpr float k2 = k * k;
  constexpr float k4 = k2 * k2;
  const F32 series =
      horner(m, -0x1.0aa04ep-3F * k4 * k4 * k, 0x1.2073ecp-3F * k4 * k4,
             -0x1.f19b98p-4F * k4 * k2 * k, 0x1.1e52aap-3F * k4 * k2, -0x1.55b172p-3F * k4 * k,
             0x1.99da16p-3F * k4, -0x1.fffe44p-3F * k2 * k, 0x1.5554f0p-2F * k2, -0.5F * k);
  return fma(series * m, m, m);
}

inline constexpr std::uint32_t two_thirds_bits = 0x3F2AAAAB;
inline constexpr float log_of_two = 0x1.62e430p-1F;

/// For positive normal numbers.
SHARDRAND_LANE_FN F32 log(F32 x) {
  const U32 exponent = (to_bits(x) - two_thirds_bits) & 0xFF800000U;
  const F32 m = from_bits(to_bits(x) - exponent) - 1.0F;
  return fma(signed_to_float(exponent), log_of_two * 0x1p-23F, log_near_one(m));
}

inline constexpr double ln2_high = 0x1.62e42fefa39efp-1;
inline constexpr double ln2_low = 0x1.abc9e3b39803fp-56;

/// x = significand * 2^exponent, with the significand near 1.
struct Scaled {
  F64 significand, exponent;
};

SHARDRAND_LANE_FN Scaled scale_near_one(F64 x) {
  constexpr std::uint64_t one = 0x3FF0000000000000;
  constexpr std::uint64_t root_half = 0x3FE6A09F00000000;
  const U64 biased = (to_bits(x) + (one - root_half)) >> 52;
  return {from_bits(to_bits(x) + one - (biased << 52)),
          from_bits(biased | 0x4330000000000000U) - (0x1p52 + 1023)};
}

/// `reciprocal` is 1 / (significand + 1). A GPU refines it from an estimate instead of dividing.
SHARDRAND_LANE_FN F64 log(const Scaled& x, F64 reciprocal) {
  const F64 above_one = x.significand - 1.0;
  const F64 t = fma(above_one, reciprocal, above_one * reciprocal);
  const F64 t2 = t * t;
  const F64 series = horner(t2, 0x1.1380b3ae80f1ep-20, 0x1.0ee258b7a8b04p-18, 0x1.3b2669f02676fp-16,
                            0x1.745cba9ab0956p-14, 0x1.c71c72d1b5154p-12, 0x1.24924923be72dp-9,
                            0x1.999999999a3c4p-7, 0x1.5555555555554p-4);
  const F64 gap = above_one - t;
  const F64 tail = fma(t2 * series, t, reciprocal * fma(-t, above_one, gap + gap));
  const F64 head = fma(x.exponent, ln2_high, t);
  const F64 head_error = fma(x.exponent, -ln2_high, head) - t;
  return head + fma(x.exponent, ln2_low, tail - head_error);
}

/// For positive normal numbers.
SHARDRAND_LANE_FN F64 log(F64 x) {
  const Scaled scaled = scale_near_one(x);
  return log(scaled, 1.0 / (scaled.significand + 1.0));
}

/// An integer, both as a number and in the low bits of a word.
template <class Real>
struct Rounded {
  Lanes<Real> number;
  Lanes<BitsOf<Real>> bits;
};

template <class Real>
SHARDRAND_LANE_FN Rounded<Real> round_product(Lanes<Real> x, Real factor) {
  constexpr Real shifter = sizeof(Real) == 8 ? 0x1.8p52 : 0x1.8p23;
  const Lanes<Real> shifted = fma(x, factor, shifter);
  return {shifted - shifter, to_bits(shifted)};
}

/// x * 2^power, in two steps so that results overflow and turn subnormal as they should.
template <class Real>
SHARDRAND_LANE_FN Lanes<Real> scale_by_power_of_two(Lanes<Real> x, Lanes<BitsOf<Real>> power) {
  constexpr int fraction_width = sizeof(Real) == 8 ? 52 : 23;
  constexpr BitsOf<Real> bias = sizeof(Real) == 8 ? 1023 : 127;
  const auto both_biased = (power + 2 * bias) & BitsOf<Real>{0xFFFF};
  const auto first = both_biased >> 1;
  return fma(x * from_bits(first << fraction_width),
             from_bits((both_biased - first) << fraction_width), Real{0});
}

SHARDRAND_LANE_FN F32 exp(F32 x) {
  x = minimum(maximum(x, F32{-110.0F}), F32{90.0F});
  const Rounded<float> power = round_product(x, 0x1.715476p+0F);
  const F32 rest = fma(power.number, 0x1.05c61p-29F, fma(power.number, -0x1.62e43p-1F, x));
  const F32 series =
      horner(rest, 1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F);
  return scale_by_power_of_two<float>(series, power.bits);
}

SHARDRAND_LANE_FN F64 exp(F64 x) {
  x = minimum(maximum(x, F64{-750.0}), F64{710.0});
  const Rounded<double> power = round_product(x, 0x1.71547652b82fep+0);
  const F64 rest = fma(power.number, -ln2_low, fma(power.number, -ln2_high, x));
  const F64 series = horner(rest, 0x1.ade1569ce2bdfp-26, 0x1.28af3fca213eap-22,
                            0x1.71dee62401315p-19, 0x1.a01997c89eb71p-16, 0x1.a01a014761f65p-13,
                            0x1.6c16c1852b7afp-10, 0x1.1111111122322p-7, 0x1.55555555502a1p-5,
                            0x1.5555555555511p-3, 0x1.000000000000bp-1, 1.0, 1.0);
  return scale_by_power_of_two<double>(series, power.bits);
}

// From here on, a Pair is a sine and a cosine.

/// For |x| <= pi/4. Minimax polynomials, within 4e-9 before rounding.
SHARDRAND_LANE_FN Pair<F32> sincos_near_zero(F32 x) {
  const F32 x2 = x * x;
  return {fma(horner(x2, -0x1.994062p-13F, 0x1.11073p-7F, -0x1.555546p-3F) * x2, x, x),
          horner(x2, 0x1.9930aep-16F, -0x1.6c087p-10F, 0x1.55553ep-5F, -0.5F, 1.0F)};
}

SHARDRAND_LANE_FN Pair<F64> sincos_near_zero(F64 x) {
  const F64 x2 = x * x;
  const F64 odd = horner(x2, 0x1.5db65f9785ebap-33, -0x1.ae5f12cb0d246p-26, 0x1.71de369ace392p-19,
                         -0x1.a01a019db62a1p-13, 0x1.1111111110818p-7, -0x1.5555555555554p-3);
  return {fma(odd * x2, x, x),
          horner(x2, -0x1.8ff8320fd8164p-37, 0x1.1eea7c1ef8528p-29, -0x1.27e4f8e06e6d9p-22,
                 0x1.a01a019ddbce9p-16, -0x1.6c16c16c15d47p-10, 0x1.5555555555551p-5, -0.5, 1.0)};
}

/// Gives magnitudes the signs of the quadrant that the top two bits of `turn` name.
template <class Real>
SHARDRAND_LANE_FN Pair<Lanes<Real>> sign_by_quadrant(Lanes<Real> sine, Lanes<Real> cosine,
                                                     Lanes<BitsOf<Real>> turn) {
  constexpr BitsOf<Real> sign = BitsOf<Real>{1} << (8 * sizeof(Real) - 1);
  return {from_bits(to_bits(sine) ^ (turn & sign)),
          from_bits(to_bits(cosine) ^ ((turn + sign / 2) & sign))};
}

/// The sine and cosine of the angle x + quarter_turns * pi/2.
template <class Real>
SHARDRAND_LANE_FN Pair<Lanes<Real>> sincos_turned(Lanes<Real> x,
                                                  Lanes<BitsOf<Real>> quarter_turns) {
  const Pair<Lanes<Real>> unturned = sincos_near_zero(x);
  const auto odd = (quarter_turns & 1U) == 1U;
  const auto sine = to_bits(unturned.first);
  const auto cosine = to_bits(unturned.second);
  return sign_by_quadrant<Real>(from_bits(select(odd, cosine, sine)),
                                from_bits(select(odd, sine, cosine)),
                                quarter_turns << (8 * sizeof(Real) - 2));
}

inline constexpr double pi_high = 0x1.921fb54442d18p+1;
inline constexpr double pi_low = 0x1.1a62633145c07p-53;

/// For angles of a few turns at most.
template <class Real>
SHARDRAND_LANE_FN Pair<Lanes<Real>> sincos(Lanes<Real> angle) {
  constexpr auto quarter_high = static_cast<Real>(pi_high / 2);
  constexpr auto quarter_low = static_cast<Real>(pi_high / 2 - quarter_high + pi_low / 2);
  const Rounded<Real> quarters = round_product(angle, static_cast<Real>(2 / pi_high));
  return sincos_turned<Real>(
      fma(quarters.number, -quarter_low, fma(quarters.number, -quarter_high, angle)),
      quarters.bits);
}

SHARDRAND_LANE_FN Pair<F64> sincospi(F64 half_turns) {
  const Rounded<double> quarters = round_product(half_turns, 2.0);
  const F64 rest = fma(quarters.number, -0.5, half_turns);
  return sincos_turned<double>(fma(rest, pi_high, rest * pi_low), quarters.bits);
}
