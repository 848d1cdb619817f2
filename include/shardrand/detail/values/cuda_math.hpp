#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "shardrand/detail/values/scalar.hpp"

// The precise functions of CUDA's math library, bit for bit, over the arguments that PyTorch's
// samplers give them. The coefficients are those in nvcc 13's PTX. They follow the rule in
// lanes.hpp, so every back end gets the same bits from them.
namespace shardrand::detail::cuda_math {

using scalar::fma;
using scalar::from_bits;
using scalar::horner;
using scalar::to_bits;

template <class Real>
inline constexpr Real infinity = std::numeric_limits<Real>::infinity();
inline constexpr float log2_of_e = 0x1.715476p+0F;

/// A product that no compiler can fuse with the addition that follows it.
template <class Real>
SHARDRAND_HOST_DEVICE Real product(Real a, Real b) {
  return fma(a, b, Real{0});
}

/// For x of 0 or more.
SHARDRAND_HOST_DEVICE inline float log(float x) {
  if (x >= 0x1p-126F) return x < infinity<float> ? scalar::log(x) : x;
  if (x == 0) return -infinity<float>;
  const std::uint32_t lifted = to_bits(x * 0x1p23F);
  const std::uint32_t exponent = (lifted - scalar::two_thirds_bits) & 0xFF800000U;
  return fma(fma(scalar::signed_to_float(exponent), 0x1p-23F, -23.0F), scalar::log_of_two,
             scalar::log_near_one(from_bits(lifted - exponent) - 1));
}

/// For 0, and normal numbers above it.
SHARDRAND_HOST_DEVICE inline double log(double x) {
  return x == 0 ? -infinity<double> : x < infinity<double> ? scalar::nvidia_log(x) : x;
}

/// For -1/2 <= x < 0.
SHARDRAND_HOST_DEVICE inline float log1p(float x) {
  const bool is_doubled = x < -0.25F;
  const float m = is_doubled ? fma(x, 2.0F, 1.0F) : x;
  const float series =
      horner(m, -0x1.737efp-5F, 0x1.b00024p-4F, -0x1.0ef1cp-3F, 0x1.28c8eap-3F, -0x1.54d1bap-3F,
             0x1.995f3cp-3F, -0x1.000084p-2F, 0x1.5555ccp-2F, -0.5F);
  return fma(m * series, m, m) - (is_doubled ? scalar::log_of_two : 0);
}

/// For -1 < x < 0.
SHARDRAND_HOST_DEVICE inline double log1p(double x) {
  if (x <= -0x1.99999p-2) return log(1 + x);
  const double excess = product(x, x / (x + 2));
  const double t = x - excess;
  const double series = horner(t * t, 0x1.372fb2fbe14b5p-20, 0x1.087ffceb2dc44p-18,
                               0x1.3b9ff890f468cp-16, 0x1.7457efd51baf8p-14, 0x1.c71c8de3ce825p-12,
                               0x1.249248fa4661fp-9, 0x1.99999999d70c4p-7, 0x1.5555555555462p-4);
  return x + fma(t * t * series, t, -excess);
}

/// For 0 <= x <= 64.
SHARDRAND_HOST_DEVICE inline float exp(float x) {
  const auto biased = static_cast<std::uint32_t>(252.0 * fma(x, 0x1.77313ap-8F, 0.5F));
  const float whole = static_cast<float>(biased) - 126;
  return scalar::nvidia_exp2(fma(x, 0x1.4ae0cp-26F, fma(x, log2_of_e, -whole))) *
         from_bits((biased + 1) << 23);
}

/// A number in twice the precision. `low` is what rounding took from `high`.
template <class Real>
struct Extended {
  Real high, low;
};

template <class Real>
SHARDRAND_HOST_DEVICE Extended<Real> extended_sum(Real large, Real small) {
  const Real high = large + small;
  return {high, small + (large - high)};
}

/// For positive normal numbers.
SHARDRAND_HOST_DEVICE inline Extended<float> extended_log2(float x) {
  const std::uint32_t exponent_bits = (to_bits(x) - 0x3F3504F3U) & 0xFF800000U;
  const float exponent = product(scalar::signed_to_float(exponent_bits), 0x1p-23F);
  const float significand = from_bits(to_bits(x) - exponent_bits);
  const float above_one = significand - 1;
  const float reciprocal = scalar::nvidia_reciprocal(significand + 1);
  const float t = product(2 * above_one, reciprocal);
  const float t_low = reciprocal * fma(-t, above_one, 2 * (above_one - t));
  const float series =
      t * t * horner(t * t, 0x1.5865c8p-11F, 0x1.a5cfb6p-9F, 0x1.2776e6p-6F, 0x1.ec709ep-4F);
  const float head = fma(t, log2_of_e, exponent);
  const float linear =
      fma(t, 0x1.4abc68p-26F, fma(t_low, log2_of_e, fma(t, log2_of_e, exponent - head)));
  return extended_sum(head, fma(series, t, fma(3 * series, t_low, linear)));
}

/// For positive normal numbers.
SHARDRAND_HOST_DEVICE inline Extended<double> extended_log(double x) {
  const auto [significand, exponent] = scalar::scale_near_one(x);
  const double above_one = significand - 1;
  const double reciprocal = scalar::refined_reciprocal(significand + 1);
  const double t = fma(above_one, reciprocal, above_one * reciprocal);
  const double t_low = product(reciprocal, fma(-t, above_one, 2 * (above_one - t)));
  const double t2 = t * t;
  const double t3 = t2 * t;
  const double t3_low = fma(fma(t, 2 * t_low, fma(t, t, -t2)), t, fma(t2, t_low, fma(t2, t, -t3)));

  constexpr Extended<double> twelfth{0x1.5555555555555p-4, -0x1.6a4cb00b9e7bp-59};
  const double rest = horner(t2, 0x1.0f5ff7d2cafe2p-20, 0x1.0f5d241ad3b5ap-18,
                             0x1.3b20a75488a3fp-16, 0x1.745cde4faecd5p-14, 0x1.c71c7258a578bp-12,
                             0x1.249249242b91p-9, 0x1.9999999999dfbp-7);
  const double first = fma(t2, rest, twelfth.high);
  const auto series = extended_sum(first, fma(t2, rest, twelfth.high - first) + twelfth.low);
  const double cubic = product(series.high, t3);
  const auto odd_powers = extended_sum(
      cubic, fma(series.low, t3, fma(series.high, t3_low, fma(series.high, t3, -cubic))));
  const auto rough = extended_sum(t, odd_powers.high);
  const auto near_one = extended_sum(rough.high, t_low + (odd_powers.low + rough.low));
  const double head = fma(exponent, scalar::ln2_high, near_one.high);
  const double head_error = fma(exponent, -scalar::ln2_high, head) - near_one.high;
  return extended_sum(head, fma(exponent, scalar::ln2_low, near_one.low - head_error));
}

/// For 0 <= x <= 1 < y.
template <class Real>
SHARDRAND_HOST_DEVICE Real pow(Real x, Real y) {
  if (x == 0 || x == 1) return x;
  if constexpr (sizeof(Real) == 4) {
    const Extended<float> logarithm = extended_log2(x);
    const float high = product(logarithm.high, y);
    if (high < -152) return 0;
    const auto whole = scalar::round_product(high, 1.0F);
    const float rest = fma(logarithm.low, y, fma(logarithm.high, y, -high)) + (high - whole.number);
    return scalar::scale_by_power_of_two<float>(
        horner(rest, 0x1.3f971cp-13F, 0x1.5f0bdap-10F, 0x1.3b30acp-7F, 0x1.c6af76p-5F,
               0x1.ebfbd8p-3F, scalar::log_of_two, 1.0F),
        whole.bits);
  } else {
    const Extended<double> logarithm = extended_log(x);
    const double high = product(logarithm.high, y);
    const auto exponent = extended_sum(high, fma(logarithm.low, y, fma(logarithm.high, y, -high)));
    if (!(exponent.high > -745)) return 0;
    const double power = scalar::exp(exponent.high);
    return fma(power, exponent.low, power);
  }
}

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
