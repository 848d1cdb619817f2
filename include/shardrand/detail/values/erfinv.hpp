#pragma once

#include <cmath>

#include "shardrand/detail/values/scalar.hpp"

namespace shardrand::detail::scalar {

/// CUDA's, bit for bit, for |x| <= 1. The coefficients are those in nvcc 13's PTX.
inline float erfinv(float x) {
  const float gap = fma(x, -x, 1.0F);
  if (gap == 0) return x * infinity<float>;
  const float w = -nvidia_log2(gap);
  if (w <= 8.2F) {
    return x * horner(w, -0x1.14c6ep-32F, 0x1.43ec8ap-27F, -0x1.02dfb4p-23F, 0x1.d1f08cp-23F,
                      0x1.0e8554p-17F, -0x1.09b69ap-15F, -0x1.95fd42p-11F, 0x1.6b804ep-8F,
                      0x1.495c1ep-3F, 0x1.c5bf88p-1F);
  }
  const float root = nvidia_rsqrt(w);
  return std::copysign(root * w *
                           horner(root, -0x1.2e0942p-1F, -0x1.53754ap-1F, 0x1.98d5b8p+0F,
                                  -0x1.59b5dap-1F, -0x1.860a6ep-4F, 0x1.abb372p-1F),
                       x);
}

}  // namespace shardrand::detail::scalar
