// What Triton makes of Philox words, over lanes (see lanes.hpp).

/// In [0, 1). The upper half of the words is folded onto the lower.
SHARDRAND_LANE_FN F32 triton_uniform(U32 word) {
  // Not a bare product, which the caller's compiler could fuse with the caller's next addition.
  return fma(signed_to_float(word ^ spread_top_bit(word)), 0x1.fffffep-32F, 0.0F);
}

/// CUDA's precise sine and cosine, bit for bit, of an angle from 0 to 2 pi. The coefficients are
/// those in nvcc 13's PTX.
SHARDRAND_LANE_FN Pair<F32> precise_sincos(F32 angle) {
  const Rounded<float> quarters = round_product(angle * 0x1.45f306p-1F, 1.0F);
  const F32 x =
      fma(quarters.number, -0x1.84698ap-48F,
          fma(quarters.number, -0x1.4442dp-24F, fma(quarters.number, -0x1.921fb4p+0F, angle)));
  const F32 x2 = x * x;
  const U32 sine =
      to_bits(fma(horner(x2, -0x1.9a82a6p-13F, 0x1.110bc8p-7F, -0x1.55555p-3F), x2 * x, x));
  const U32 cosine =
      to_bits(horner(x2, 0x1.9758p-16F, -0x1.6c0fdap-10F, 0x1.555576p-5F, -0x1.fffffep-2F, 1.0F));
  const auto is_odd = (quarters.bits & 1U) == 1U;
  return sign_by_quadrant<float>(from_bits(select(is_odd, cosine, sine)),
                                 from_bits(select(is_odd, sine, cosine)), quarters.bits << 30);
}

/// Cosine first.
SHARDRAND_LANE_FN Pair<F32> triton_normals(U32 first, U32 second) {
  const F32 length = nvidia_sqrt(log(maximum(triton_uniform(first), F32{1e-7F})) * -2.0F);
  const Pair<F32> direction = precise_sincos(triton_uniform(second) * 0x1.921fb6p+2F);
  return {fma(length, direction.second, -0.0F), fma(length, direction.first, -0.0F)};
}
