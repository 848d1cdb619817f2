#pragma once

#include <cstdint>

#include "shardrand/detail/base/integer.hpp"

// Conversions between float and the 16-bit formats, rounding to nearest even. Integer arithmetic
// keeps them independent of the compiler's flags and of the floating-point environment. A GPU's
// own instructions round alike, and differ only in which NaN they give.
namespace shardrand::detail {

SHARDRAND_HOST_DEVICE constexpr std::uint32_t shift_to_nearest_even(std::uint32_t x, unsigned by) {
  return (x + ((1U << (by - 1)) - 1) + (x >> by & 1)) >> by;
}

SHARDRAND_HOST_DEVICE inline std::uint16_t to_bfloat16_bits(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint16_t half;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
#else
  const auto bits = bit_cast<std::uint32_t>(value);
  const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return static_cast<std::uint16_t>(is_nan ? 0x7FC0 : shift_to_nearest_even(bits, 16));
#endif
}

SHARDRAND_HOST_DEVICE inline float from_bfloat16_bits(std::uint16_t bits) {
  return bit_cast<float>(std::uint32_t{bits} << 16);
}

inline constexpr std::uint32_t float16_rebias = (127 - 15) << 23;

SHARDRAND_HOST_DEVICE inline std::uint16_t to_float16_bits(float value) {
#if defined(__CUDA_ARCH__)
  std::uint16_t half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
#elif defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(value));  // or an fma and this conversion become one instruction
  return bit_cast<std::uint16_t>(static_cast<_Float16>(value));
#else
  const auto bits = bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7FFFFFFF;
  const std::uint32_t exponent = magnitude >> 23;
  std::uint32_t half = 0;
  if (magnitude > 0x7F800000) {
    half = 0x7E00;
  } else if (exponent >= 127 - 14) {
    half = minimum(shift_to_nearest_even(magnitude - float16_rebias, 13), 0x7C00U);
  } else if (exponent >= 127 - 25) {
    half = shift_to_nearest_even((magnitude & 0x7FFFFF) | 0x800000, 126 - exponent);
  }
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000) | half);
#endif
}

SHARDRAND_HOST_DEVICE inline float from_float16_bits(std::uint16_t half) {
  const std::uint32_t magnitude = half & 0x7FFFU;
  std::uint32_t bits = (magnitude << 13) + float16_rebias;
  if (magnitude >= 0x7C00) bits |= 0x7F800000;
  if (magnitude < 0x400) bits = bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return bit_cast<float>((half & 0x8000U) << 16 | bits);
}

}  // namespace shardrand::detail
