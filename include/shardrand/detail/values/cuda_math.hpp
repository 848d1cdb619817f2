#pragma once

#include <cmath>
#include <cstdint>

#include "shardrand/detail/values/scalar.hpp"

// The functions of cuda_math.inl's kind that only plain numbers need.
namespace shardrand::detail::cuda_math {

using scalar::fma;
using scalar::horner;

/// The sine and cosine of an angle from 0 to 2 pi.
SHARDRAND_HOST_DEVICE inline Pair<float> sincos(float angle) {
  const auto quarters = scalar::round_product(angle * 0x1.45f306p-1F, 1.0F);
  const float x =
      fma(quarters.number, -0x1.84698ap-48F,
          fma(quarters.number, -0x1.4442dp-24F, fma(quarters.number, -0x1.921fb4p+0F, angle)));
  const float x2 = x * x;
  const float sine = fma(horner(x2, -0x1.9a82a6p-13F, 0x1.110bc8p-7F, -0x1.55555p-3F), x2 * x, x);
  const float cosine =
      horner(x2, 0x1.9758p-16F, -0x1.6c0fdap-10F, 0x1.555576p-5F, -0x1.fffffep-2F, 1.0F);
  const bool is_odd = (quarters.bits & 1) != 0;
  return scalar::sign_by_quadrant<float>(is_odd ? cosine : sine, is_odd ? sine : cosine,
                                         quarters.bits << 30);
}

/// For |x| <= 1.
inline float erfinv(float x) {
  const float gap = fma(x, -x, 1.0F);
  if (gap == 0) return x * infinity<float>;
  const float w = -scalar::nvidia_log2(gap);
  if (w <= 8.2F) {
    return x * horner(w, -0x1.14c6ep-32F, 0x1.43ec8ap-27F, -0x1.02dfb4p-23F, 0x1.d1f08cp-23F,
                      0x1.0e8554p-17F, -0x1.09b69ap-15F, -0x1.95fd42p-11F, 0x1.6b804ep-8F,
                      0x1.495c1ep-3F, 0x1.c5bf88p-1F);
  }
  const float root = scalar::nvidia_rsqrt(w);
  return std::copysign(root * w *
                           horner(root, -0x1.2e0942p-1F, -0x1.53754ap-1F, 0x1.98d5b8p+0F,
                                  -0x1.59b5dap-1F, -0x1.860a6ep-4F, 0x1.abb372p-1F),
                       x);
}

}  // namespace shardrand::detail::cuda_math
