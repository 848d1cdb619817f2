#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "shardrand/detail/torch/checks.hpp"
#include "shardrand/detail/torch/op.hpp"
#include "shardrand/distributions.hpp"

// The rules of the distributions whose values are real numbers.
namespace shardrand::detail {

/// A uniform's bounds and their difference, each rounded to the dtype.
struct Bounds {
  double low, high, range;
};

inline Bounds rounded_bounds(const Uniform& uniform, DType dtype) {
  require_finite("low", uniform.low, dtype);
  require_finite("high", uniform.high, dtype);
  if (uniform.low > uniform.high) {
    refuse("low", "expected at most high = ", uniform.high, ", got ", uniform.low);
  }
  const auto low = stored_as<double>(dtype, uniform.low);
  const auto high = stored_as<double>(dtype, uniform.high);
  const auto range = stored_as<double>(dtype, high - low);
  if (!(maximum(uniform.high - uniform.low, range) <= facts(dtype).largest)) {
    refuse("high", "expected high - low to fit ", dtype, ", got ", uniform.high, " - ",
           uniform.low);
  }
  return {low, high, range};
}

/// The float farthest from `value`, in the direction of `sign`, that a Narrow rounds to `value`.
template <class Narrow>
float last_rounding_to(float value, float sign) {
  const bool outward = value == 0 || (value < 0) == (sign < 0);
  Narrow neighbour(std::fabs(value));
  neighbour.bits = static_cast<std::uint16_t>(neighbour.bits + (outward ? 1 : -1));
  auto gap = std::fabs(static_cast<float>(neighbour) - std::fabs(value));
  if (std::isinf(gap)) gap = std::fabs(last_rounding_to<Narrow>(value, -sign) - value) * 2;
  const float halfway = scalar::fma(gap, sign / 2, value);
  return static_cast<float>(Narrow(halfway)) == value ? halfway : std::nextafter(halfway, value);
}

template <class Narrow>
scalar::NarrowUniformSampler narrow_uniform(const Bounds& bounds, Arithmetic arithmetic) {
  const auto high = static_cast<float>(bounds.high);
  return {{},
          arithmetic,
          static_cast<float>(bounds.low),
          static_cast<float>(bounds.range),
          last_rounding_to<Narrow>(high, -1),
          last_rounding_to<Narrow>(high, 1)};
}

template <>
inline constexpr const char* name_of<Uniform> = "Uniform";

inline DistributionOp rule(const Uniform& uniform, DType dtype, const Profile& profile) {
  require_dtype("rand", dtype, Accepts::floating_or_complex);
  const DType part = facts(dtype).part;
  const Bounds bounds = rounded_bounds(uniform, part);
  const Arithmetic arithmetic = arithmetic_of(profile, dtype);
  if (part == DType::float16) return {{narrow_uniform<Float16>(bounds, arithmetic), dtype}};
  if (part == DType::bfloat16) return {{narrow_uniform<BFloat16>(bounds, arithmetic), dtype}};
  return {in_precision_of(dtype, [&](auto real) {
    using Real = decltype(real);
    return scalar::UniformSampler<Real>{
        {}, arithmetic.vendor, Real(bounds.low), Real(bounds.range), Real(bounds.high)};
  })};
}

inline void require_moments(double mean, double std, DType dtype) {
  if (!(std >= 0)) refuse("std", "expected a number of 0 or more, got ", std);
  require_parameter("mean", mean, dtype);
  require_parameter("std", std, dtype);
}

template <>
inline constexpr const char* name_of<Normal> = "Normal";

inline DistributionOp rule(const Normal& normal, DType dtype, const Profile& profile) {
  require_dtype("randn", dtype, Accepts::floating_or_complex);
  require_moments(normal.mean, normal.std, dtype);
  const double std = normal.std / (facts(dtype).family == Family::complex ? std::sqrt(2.0) : 1);
  return {in_precision_of(dtype, [&](auto real) {
    using Real = decltype(real);
    return scalar::NormalSampler<Real>{
        {}, arithmetic_of(profile, dtype), Real(normal.mean), Real(std)};
  })};
}

template <>
inline constexpr const char* name_of<LogNormal> = "LogNormal";

inline DistributionOp rule(const LogNormal& log_normal, DType dtype, const Profile& profile) {
  require_dtype("log_normal", dtype, Accepts::floating);
  require_positive("std", log_normal.std);
  require_moments(log_normal.mean, log_normal.std, dtype);
  const auto make = [&](auto real) {
    using Real = decltype(real);
    return scalar::LogNormalSampler<Real>{
        {}, {{}, arithmetic_of(profile), Real(log_normal.mean), Real(log_normal.std)}};
  };
  return {in_precision_of(dtype, make), tracked_in_later_releases(profile)};
}

template <>
inline constexpr const char* name_of<Exponential> = "Exponential";

inline DistributionOp rule(const Exponential& exponential, DType dtype, const Profile& profile) {
  require_dtype("exponential", dtype, Accepts::floating);
  require_positive("lambd", exponential.lambd);
  const Arithmetic arithmetic = arithmetic_of(profile, dtype);
  const Tracked tracked = tracked_in_later_releases(profile);
  if (release_of(profile.torch).complements_exponentials && dtype != DType::float64) {
    const float least = dtype == DType::float16 ? 0x1p-24F : 0;
    const float scale = 1 / static_cast<float>(exponential.lambd);
    return {{scalar::ComplementExponentialSampler{{}, arithmetic, least, scale}, dtype}, tracked};
  }
  const auto make = [&](auto real) {
    using Real = decltype(real);
    return scalar::ExponentialSampler<Real>{{}, arithmetic, -1 / Real(exponential.lambd)};
  };
  return {in_precision_of(dtype, make), tracked};
}

template <>
inline constexpr const char* name_of<Cauchy> = "Cauchy";

inline DistributionOp rule(const Cauchy& cauchy, DType dtype, const Profile& profile) {
  require_dtype("cauchy", dtype, Accepts::floating);
  require_positive("sigma", cauchy.sigma);
  require_parameter("median", cauchy.median, dtype);
  require_parameter("sigma", cauchy.sigma, dtype);
  const auto make = [&](auto real) {
    using Real = decltype(real);
    return scalar::CauchySampler<Real>{
        {}, arithmetic_of(profile, dtype), Real(cauchy.median), Real(cauchy.sigma)};
  };
  return {in_precision_of(dtype, make), Tracked::no};
}

}  // namespace shardrand::detail
