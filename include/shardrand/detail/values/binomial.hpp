#pragma once

#include "shardrand/detail/values/cuda_math.hpp"
#include "shardrand/detail/values/tensor_functions.hpp"

namespace shardrand::detail {

/// PyTorch's binomial. It mixes three precisions: the dtype's, `Real`, and float64 wherever its
/// source has a constant without a suffix.
template <class ItsReal>
struct BinomialFunction {
  using Real = ItsReal;
  static constexpr bool takes_engine = true;
  static constexpr InputWords inputs[2] = {{"count", "finite numbers"}, {"prob", "finite numbers"}};

  RoundsTo rounded;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, Real x) {
    return (x > -cuda_math::infinity<Real>)&(x < cuda_math::infinity<Real>);
  }

  template <class Engine>
  SHARDRAND_HOST_DEVICE Real operator()(Engine&& engine, Real n, Real p) const {
    if (n <= 0 || p <= 0) return 0;
    if (p >= 1) return n;
    const bool counts_failures = p > Real{0.5};
    if (counts_failures) p = rounded(1 - p);
    const Real mean = rounded(cuda_math::product(n, p));
    const Real count = mean < 10 ? by_waiting(engine, n, p) : by_rejection(engine, n, p, mean);
    return counts_failures ? n - count : count;
  }

 private:
  template <class Engine>
  SHARDRAND_HOST_DEVICE static Real uniform_below_one(Engine& engine) {
    return cuda_math::product(static_cast<float>(engine() & 0xFFFFFF), 0x1p-24F);
  }

  /// Counts the geometric waits that fit into n trials.
  template <class Engine>
  SHARDRAND_HOST_DEVICE Real by_waiting(Engine& engine, Real n, Real p) const {
    const Real log_failure = cuda_math::log1p(-p);
    Real trials = 0;
    for (Real count = 0;; count = rounded(count + 1)) {
      trials += scalar::ceil(cuda_math::log(uniform_below_one(engine)) / log_failure);
      if (trials > n) return count;
    }
  }

  /// How far log(k!) lies above Stirling's formula.
  SHARDRAND_HOST_DEVICE static double stirling_error(Real k) {
    static constexpr double of_digits[] = {
        0.0810614667953272,  0.0413406959554092, 0.0276779256849983, 0.02079067210376509,
        0.0166446911898211,  0.0138761288230707, 0.0118967099458917, 0.0104112652619720,
        0.00925546218271273, 0.00833056343336287};
    if (k < 10) return static_cast<Real>(of_digits[static_cast<int>(k)]);
    const double square = (k + 1) * (k + 1);
    return static_cast<Real>((1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / square) / square) / (k + 1));
  }

  /// The logarithm of k's probability, less that of the mode's.
  SHARDRAND_HOST_DEVICE Real log_ratio(Real n, Real p, Real k) const {
    using cuda_math::log;
    const Real odds = rounded(p / rounded(1 - p));
    const Real mode = floor(rounded(rounded(n + 1) * p));
    const Real above_mode = n - mode + 1;
    const Real above_k = rounded(rounded(n - k) + 1);
    double sum = cuda_math::product(rounded(n + 1), log(above_mode / above_k));
    sum = scalar::fma(mode + 0.5, double{log((mode + 1) / (odds * above_mode))}, sum);
    sum = scalar::fma(k + 0.5, double{log(odds * above_k / rounded(k + 1))}, sum);
    return static_cast<Real>(sum + stirling_error(mode) + stirling_error(n - mode) -
                             stirling_error(k) - stirling_error(rounded(n - k)));
  }

  /// Hörmann's transformed rejection with squeeze (BTRS), in the letters of his paper.
  template <class Engine>
  SHARDRAND_HOST_DEVICE Real by_rejection(Engine& engine, Real n, Real p, Real mean) const {
    using scalar::fma;
    const double deviation = scalar::sqrt(rounded(mean * rounded(1 - p)));
    const auto b = static_cast<Real>(fma(2.53, deviation, 1.15));
    const auto a = static_cast<Real>(fma(0.01, double{p}, fma(0.0248, double{b}, -0.0873)));
    const Real c = rounded.has_16_bits() ? mean + Real{0.5} : fma(n, p, Real{0.5});
    const auto v_r = static_cast<Real>(0.92 - 4.2 / b);
    while (true) {
      const Real u = uniform_below_one(engine) - Real{0.5};
      const Real v = uniform_below_one(engine);
      const Real u_s = Real{0.5} - maximum(u, -u);
      const Real k = rounded(floor(fma(2 * a / u_s + b, u, c)));
      if (k < 0 || k > n) continue;
      if (u_s >= 0.07 && v <= v_r) return k;
      const auto alpha = static_cast<Real>((2.83 + 5.1 / b) * deviation);
      if (cuda_math::log(v * alpha / (a / (u_s * u_s) + b)) <= log_ratio(n, p, k)) return k;
    }
  }

  SHARDRAND_HOST_DEVICE static Real floor(Real x) { return Real{0} - scalar::ceil(-x); }
};

}  // namespace shardrand::detail
