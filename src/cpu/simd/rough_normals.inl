// Cheap stand-ins for the radius and the direction of a float normal, over lanes. The polynomials
// are minimax ones. tests/cpu/special_functions_test.cpp checks both bounds for every word.

/// The root of `rough_squared_radius` is within this share of `radius`.
inline constexpr float rough_radius_error = 2.1e-7F;
/// That error and a few roundings move a normal by at most this share of itself.
inline constexpr float relative_slack = rough_radius_error + 6 * 0x1p-24F;
/// With the direction's error too, they move it by less than this share of its radius.
inline constexpr float rough_normal_error = 1.06e-6F;

SHARDRAND_LANE_FN F32 rough_squared_radius(Vendor vendor, const U32& word) {
  constexpr std::uint32_t root_half_bits = 0x3F3504F3;
  const U32 u = to_bits(unit_uniform<float>(vendor, &word));
  const U32 exponent = (u - root_half_bits) & 0xFF800000U;
  const F32 m = from_bits(u - exponent) - 1.0F;
  const F32 series = horner(m, 0x1.9dfb4cp-3F, -0x1.4c3dcep-2F, 0x1.614c34p-2F, -0x1.978e1ap-2F,
                            0x1.ff6238p-2F, -0x1.5559dcp-1F, 0x1.00007ap+0F, -0x1.fffffep+0F);
  return fma(series, m, signed_to_float(exponent) * (-0x1p-22F * log_of_two));
}

/// An angle lies within a quarter turn of 0, or of a half turn.
struct RoughDirection {
  Pair<F32> nearby;  // the sine and cosine of its distance from there
  U32 sign;          // set at a half turn
};

/// It reads only the word's top 25 bits.
SHARDRAND_LANE_FN RoughDirection rough_direction(const U32& word) {
  const F32 x = signed_to_float((word + word) & ~0xFFU) * 0x1p-31F;  // in quarter turns
  const F32 x2 = x * x;
  const F32 odd =
      horner(x2, 0x1.3c4b2cp-13F, -0x1.3232fap-8F, 0x1.46676ep-4F, -0x1.4abbb6p-1F, 0x1.921fb4p+0F);
  return {{odd * x, horner(x2, 0x1.c1f066p-11F, -0x1.54f61ap-6F, 0x1.03bd06p-2F, -0x1.3bd3a6p+0F,
                           0x1.fffffep-1F)},
          (word + 0x40000000U) & sign_bit};
}
