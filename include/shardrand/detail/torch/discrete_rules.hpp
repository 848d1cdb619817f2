#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "shardrand/detail/torch/checks.hpp"
#include "shardrand/detail/torch/op.hpp"
#include "shardrand/detail/torch/releases.hpp"
#include "shardrand/distributions.hpp"

// The rules of the distributions whose values are whole numbers.
namespace shardrand::detail {

/// log(1 - p) from our own logarithm, since C libraries disagree in the last bit.
template <class Real>
Real log_of_failure(Real p, Arithmetic arithmetic) {
  const Real failure = 1 - p;
  if (failure == 0) return -std::numeric_limits<Real>::infinity();
  // PyTorch's CUDA build does not make up for the rounding of 1 - p in float.
  if (sizeof(Real) == 4 && arithmetic.vendor == Vendor::nvidia) {
    return scalar::fast_log<Real>(arithmetic, failure);
  }
  return failure == 1 ? -p : scalar::log(failure) * (p / (1 - failure));
}

template <>
inline constexpr const char* name_of<Geometric> = "Geometric";

inline DistributionOp rule(const Geometric& geometric, DType dtype, const Profile& profile) {
  require_dtype("geometric", dtype, Accepts::numbers);
  if (!(geometric.p > 0 && geometric.p < 1)) {
    refuse("p", "expected a probability above 0 and below 1, got ", geometric.p);
  }
  const auto make = [&](auto real) {
    using Real = decltype(real);
    const auto p = static_cast<Real>(geometric.p);
    const Real log_failure = log_of_failure(p, arithmetic_of(profile));
    if (log_failure == 0) {
      refuse("p", "expected 1 - p to differ from 1 in float32, where PyTorch would divide by 0 ",
             "(use float64), got ", geometric.p);
    }
    return scalar::GeometricSampler<Real>{{}, arithmetic_of(profile), p, log_failure};
  };
  return {in_precision_of(dtype, make), tracked_in_later_releases(profile)};
}

template <>
inline constexpr const char* name_of<Bernoulli> = "Bernoulli";

inline DistributionOp rule(const Bernoulli& bernoulli, DType dtype, const Profile& profile) {
  require_dtype("bernoulli", dtype, Accepts::numbers_or_bool);
  require_probability(bernoulli.p);
  return {in_precision_of(dtype, [&](auto real) {
    using Real = decltype(real);
    return scalar::BernoulliSampler<Real>{{}, profile.gpu.vendor(), Real(bernoulli.p)};
  })};
}

/// A `range` of 0 stands for 2^64.
inline AnySampler integer_sampler(std::int64_t low, std::uint64_t range, bool two_words,
                                  DType dtype) {
  if (!two_words && (range == 0 || range > UINT32_MAX)) range = std::uint64_t{1} << 32;
  const auto first = static_cast<std::uint64_t>(low);
  const std::uint64_t inverse = range == 0 ? 0 : UINT64_MAX / range;
  return two_words ? AnySampler(scalar::IntegerSampler<2>{{}, first, range, inverse}, dtype)
                   : AnySampler(scalar::IntegerSampler<1>{{}, first, range, inverse}, dtype);
}

/// The end of the unbroken run of integers that `dtype` holds, as far as int64 goes.
inline std::int64_t counts_to(DType dtype) {
  const int digits = facts(dtype).digits;
  if (facts(dtype).family == Family::floating) return std::int64_t{1} << digits;
  return digits >= 63 ? INT64_MAX : (std::int64_t{1} << digits) - 1;
}

inline void require_integer(std::string_view name, std::int64_t value, DType dtype) {
  const DTypeFacts& type = facts(dtype);
  const std::int64_t lowest = type.family == Family::signed_integer ? -counts_to(dtype) - 1 : 0;
  const bool fits = type.family == Family::floating
                        ? std::fabs(static_cast<double>(value)) <= type.largest
                        : value >= lowest && value <= counts_to(dtype);
  if (!fits) refuse(name, "expected values that ", dtype, " holds, got a range that has ", value);
}

/// PyTorch moves a bound inward where rounding to a floating dtype could cross it. `probe` is the
/// bound's inner neighbour, and `inward` is 1 for the lower bound and -1 for the upper.
inline std::int64_t bound_for_rounding(std::int64_t bound, int inward, DType dtype) {
  const std::int64_t probe = bound + inward;
  const auto rounded = stored_as<double>(dtype, static_cast<std::uint64_t>(probe));
  if (!(rounded >= -0x1p63 && rounded < 0x1p63)) return bound;
  const auto stored = static_cast<std::int64_t>(rounded);
  if (inward > 0 ? stored >= bound : stored < bound) return bound;
  int exponent = 0;
  for (Index rest = magnitude(probe) >> 1; rest != 0; rest >>= 1) ++exponent;
  const std::int64_t step = std::int64_t{1} << (exponent - facts(dtype).digits + 1);
  return inward > 0 ? minimum(stored, INT64_MAX - step) + step
                    : maximum(stored, INT64_MIN + 1 + step) - step;
}

template <>
inline constexpr const char* name_of<RandInt> = "RandInt";

/// The integers that an op chooses from. A `size` of 0 stands for 2^64.
struct IntegerRange {
  std::int64_t low;
  std::uint64_t size;
  bool two_words;
};

inline IntegerRange integer_range(const RandInt& randint, DType dtype, Torch torch) {
  const Family family = facts(dtype).family;
  if (family == Family::complex) refuse("dtype", "expected a real dtype for randint, got ", dtype);
  const bool holds_64_bits =
      dtype == DType::int64 || (family == Family::floating && dtype != DType::float16);
  if (!randint.high && randint.low == INT64_MIN && holds_64_bits) return {0, 0, true};

  if (!randint.high && dtype == DType::uint64) refuse("high", "is required for uint64");
  std::int64_t low = randint.low;
  if (randint.high && low >= *randint.high) {
    refuse("low", "expected less than high = ", *randint.high, ", got ", low);
  }
  std::int64_t last = randint.high ? *randint.high - 1 : counts_to(dtype);
  if (family == Family::floating) {
    if (low <= last) low = bound_for_rounding(low, 1, dtype);
    if (randint.high) last = bound_for_rounding(*randint.high, -1, dtype) - 1;
    if (low > last || (low == last && !randint.high)) {
      refuse("low", "expected a range that is not empty once rounded to ", dtype, ", got ", low,
             " to ", last);
    }
  }
  require_integer("low", low, dtype);
  require_integer("high", last, dtype);

  const std::uint64_t range = static_cast<Index>(last) - static_cast<Index>(low) + 1;
  const bool two_words = release_of(torch).widens_integers_early
                             ? range >= 1U << 28
                             : holds_64_bits && range > UINT32_MAX;
  return {low, range, two_words};
}

inline DistributionOp rule(const RandInt& randint, DType dtype, const Profile& profile) {
  const auto [low, size, two_words] = integer_range(randint, dtype, profile.torch);
  return {integer_sampler(low, size, two_words, dtype)};
}

template <>
inline constexpr const char* name_of<Random> = "Random";

inline IntegerRange integer_range(Random /*random*/, DType dtype) {
  require_dtype("random", dtype, Accepts::numbers_or_bool);
  return {0, static_cast<Index>(counts_to(dtype)) + 1, size_of(dtype) == 8};
}

inline DistributionOp rule(Random random, DType dtype, const Profile& /*profile*/) {
  const auto [low, size, two_words] = integer_range(random, dtype);
  return {integer_sampler(low, size, two_words, dtype), Tracked::no};
}

}  // namespace shardrand::detail
