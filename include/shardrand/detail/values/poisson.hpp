#pragma once

#include <cstdint>

#include "shardrand/detail/values/cuda_math.hpp"
#include "shardrand/detail/values/tensor_functions.hpp"

namespace shardrand::detail {

/// `curand_poisson`, which has a method for each of three ranges of the rate.
struct PoissonFunction {
  using Real = double;
  static constexpr bool takes_engine = true;
  static constexpr InputWords inputs[1] = {{"rate", "finite numbers of 0 or more"}};

  Arithmetic arithmetic;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, double rate) {
    return (rate >= 0) & (rate < cuda_math::infinity<Real>);
  }

  template <class Engine>
  SHARDRAND_HOST_DEVICE double operator()(Engine&& engine, double rate) const {
    if (rate < 64) return by_products(engine, static_cast<float>(rate));
    if (rate <= 4000) return by_rejection(engine, static_cast<float>(rate));
    const Block block = engine.next_block();
    const double normal = scalar::standard_normals<double>(arithmetic, block.words).first;
    const double count = scalar::fma(scalar::sqrt(rate), normal, rate) + 0.5;
    return static_cast<std::uint32_t>(minimum(count, double{UINT32_MAX}));
  }

 private:
  /// Knuth's method counts the uniforms that take e^rate down to 1.
  template <class Engine>
  SHARDRAND_HOST_DEVICE static std::uint32_t by_products(Engine& engine, float rate) {
    std::uint32_t count = 0;
    float product = cuda_math::exp(rate) * next_uniform(engine);
    for (; product > 1; ++count) product *= next_uniform(engine);
    return count;
  }

  // cuRAND takes these two products in float64.
  SHARDRAND_HOST_DEVICE static float log(float x) {
    return static_cast<float>(scalar::nvidia_log2(x) * scalar::ln2_high);
  }
  SHARDRAND_HOST_DEVICE static float exp(float x) {
    return scalar::nvidia_exp2(static_cast<float>(x * 0x1.71547652b82fep+0));
  }

  /// From 8 on, this is Stirling's series.
  SHARDRAND_HOST_DEVICE static float log_factorial(float count) {
    const double next = count + 1.0;
    if (count < 8) {
      double factorial = 1;
      for (int factor = 2; factor < next; ++factor) factorial *= factor;
      return static_cast<float>(scalar::log(factorial));
    }
    const double inverse = 1 / next;
    const double series =
        scalar::horner(inverse * inverse, -0.1633436431e-2, 0.83645878922e-3, -0.5951896861197e-3,
                       0.793650576493454e-3, -0.277777777735865004e-2, 0.833333333333331018375e-1);
    const double half_log = 0.5 * scalar::nvidia_log(next);
    const double constant_part = scalar::fma(series, inverse, 0.918938533204672);
    return static_cast<float>(scalar::fma(next - 0.5, half_log, -next) +
                              scalar::fma(next - 0.5, half_log, constant_part));
  }

  /// The proposal's distribution function is the square of a logistic curve.
  template <class Engine>
  SHARDRAND_HOST_DEVICE static float by_rejection(Engine& engine, float rate) {
    using scalar::fma;
    const float slope = fma(scalar::nvidia_rsqrt(rate - 0.12400979329415655F), 1.4324803507554091F,
                            0.00025361074907033F);
    const float shift = fma(scalar::nvidia_rsqrt(rate - 1.9738116408999942F), 0.21096734870196546F,
                            0.9420173407788753F);
    const float width = scalar::nvidia_reciprocal(slope);
    const auto cumulative = [=](float count) {
      const float root = exp(fma(slope, rate - count, -shift)) + 1;
      // The smaller results could not be accepted.
      return root < 0x1p62F ? scalar::nvidia_reciprocal(root * root) : 0;
    };
    while (true) {
      const float odds = scalar::nvidia_rsqrt(next_uniform(engine)) - 1;
      const float height = next_uniform(engine);
      if (odds <= 0) continue;
      const float count = ::floorf(fma(shift + log(odds), -width, rate));
      if (count < 0) continue;
      const float envelope = (cumulative(count + 1) - cumulative(count)) * 1.3F;
      const float mass = exp(fma(log(rate), count, -rate) - log_factorial(count));
      if (envelope >= 1e-20 && height * envelope < mass) return count;
    }
  }
};

}  // namespace shardrand::detail
