#pragma once

#include <cstdint>

#include "shardrand/detail/values/cuda_math.hpp"
#include "shardrand/detail/values/tensor_functions.hpp"

namespace shardrand::detail {

/// Marsaglia and Tsang's method. Its uniforms and normals are float32 in every dtype.
template <class ItsReal>
struct GammaFunction {
  using Real = ItsReal;
  static constexpr bool takes_engine = true;
  static constexpr InputWords inputs[1] = {{"concentration", "finite numbers of 0 or more"}};

  Real least;  // the dtype's smallest normal number
  RoundsTo rounded;
  Arithmetic arithmetic;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, Real alpha) {
    return (alpha >= 0) & (alpha < cuda_math::infinity<Real>);
  }

  template <class Engine>
  SHARDRAND_HOST_DEVICE Real operator()(Engine&& engine, Real alpha) const {
    using scalar::fma;
    if (alpha == 0) return least;
    Real boost = 1;
    if (alpha < 1) {
      boost = cuda_math::pow(1 - Real{next_uniform(engine)}, 1 / alpha);
      alpha = rounded(alpha + 1);
    }
    const Real d = alpha - 1.0F / 3;
    const Real c = 1 / scalar::sqrt(9 * d);
    Pair<float> normals{};
    for (bool is_first = true;; is_first = !is_first) {
      if (is_first) {
        const std::uint32_t words[] = {engine(), engine()};
        normals = scalar::standard_normals<float>(arithmetic, words);
      }
      const Real x = is_first ? normals.first : normals.second;
      const Real root = fma(c, x, Real{1});
      if (root <= 0) continue;
      const Real cube = cuda_math::product(root * root, root);
      const Real height = 1 - Real{next_uniform(engine)};
      const Real x2 = x * x;
      if (height < fma(x2, x2 * -0.0331F, Real{1}) ||
          cuda_math::log(height) < fma(x2, Real{0.5}, d * (1 - cube + cuda_math::log(cube)))) {
        return maximum(rounded(boost * d * cube), least);
      }
    }
  }
};

}  // namespace shardrand::detail
