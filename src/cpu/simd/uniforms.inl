// Uniform doubles in fewer instructions than values/variates.inl takes, for one Highway target.

/// The 53 bits that two words make. cuRAND's are `overlapped`, and so are those of rocRAND's
/// normals.
SHARDRAND_LANE_FN F64 steps_of(const U32* words, bool overlapped) {
  const U32 high = words[1] >> 11;
  const U32 low = overlapped ? words[0] ^ words[1] << 21 : words[0];
#if HWY_TARGET == HWY_AVX3
  const U64 bits = join_words(high, low);
  F64 steps;
  SHARDRAND_FOR_PARTS(double) {
    steps.parts[i] = hn::ConvertTo(Full<double>{}, as<std::int64_t>(bits.parts[i]));
  }
  return steps;
#else
  // Each word becomes the fraction of a power of two, which is then taken away.
  return (from_bits(join_words(0x45300000U, high)) - (0x1p84 + 0x1p52)) +
         from_bits(join_words(0x43300000U, low));
#endif
}

struct DoubleUniformSampler : Yields<double> {
  UniformSampler<double> bounds;

  SHARDRAND_LANE_FN F64 operator()(const U32* w) const {
    const Vendor vendor = bounds.vendor;
    const F64 unit = above_zero(vendor, steps_of(w, vendor == Vendor::nvidia), 0x1p-53);
    const F64 x = fma(unit, bounds.range, bounds.low);
    return select(x == bounds.high, F64{bounds.low}, x);
  }
};
