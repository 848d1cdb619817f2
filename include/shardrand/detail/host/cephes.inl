// The single-precision logarithm, sine and cosine of the Cephes library, fused exactly as PyTorch's
// x86 builds fuse them. For one instruction set (see passes.hpp).

template <class... Rest>
inline float horner(float x, float highest, Rest... rest) {
  float sum = highest;
  ((sum = fused(sum, x, rest)), ...);
  return sum;
}

/// For positive normal numbers.
inline float cephes_log(float value) {
  constexpr std::uint32_t root_of_half = 0x3F3504F3;
  const std::uint32_t exponent_bits = (bit_cast<std::uint32_t>(value) - root_of_half) & 0xFF800000U;
  const auto exponent = static_cast<float>(static_cast<std::int32_t>(exponent_bits) >> 23);
  const float x = bit_cast<float>(bit_cast<std::uint32_t>(value) - exponent_bits) - 1;
  const float series = horner(x, 7.0376836292E-2F, -1.1514610310E-1F, 1.1676998740E-1F,
                              -1.2420140846E-1F, 1.4249322787E-1F, -1.6668057665E-1F,
                              2.0000714765E-1F, -2.4999993993E-1F, 3.3333331174E-1F);
  const float rest = fused(x * x, -0.5F, fused(series * x, x * x, exponent * -2.12194440E-4F));
  return fused(exponent, 0.693359375F, x + rest);
}

/// The cosine and the sine of an angle from 0 to 2 pi.
inline Pair<float> cephes_rotation(float angle) {
  const std::int32_t octant = (static_cast<std::int32_t>(angle * 1.27323954473516F) + 1) & ~1;
  const auto octants = static_cast<float>(octant);
  const float x =
      fused(octants, -3.77489497744594108E-8F,
            fused(octants, -2.4187564849853515625E-4F, fused(octants, -0.78515625F, angle)));
  const float z = x * x;
  const float even =
      horner(z, 2.443315711809948E-5F, -1.388731625493765E-3F, 4.166664568298827E-2F);
  const float odd = horner(z, -1.9515295891E-4F, 8.3321608736E-3F, -1.6666654611E-1F);
  const float cosine = fused(even * z, z, z * -0.5F) + 1;
  const float sine = fused(odd * z, x, x);

  const bool swaps = (octant & 2) != 0;
  const std::uint32_t sine_sign = static_cast<std::uint32_t>(octant & 4) << 29;
  const std::uint32_t cosine_sign = static_cast<std::uint32_t>((octant + 2) & 4) << 29;
  return {bit_cast<float>(bit_cast<std::uint32_t>(swaps ? sine : cosine) ^ cosine_sign),
          bit_cast<float>(bit_cast<std::uint32_t>(swaps ? cosine : sine) ^ sine_sign)};
}
