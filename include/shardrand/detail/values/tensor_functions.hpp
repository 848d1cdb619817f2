#pragma once

#include <cstdint>

#include "shardrand/detail/values/convert.hpp"
#include "shardrand/detail/values/scalar.hpp"

// An op that reads tensors is one function of an element: `function(random, inputs...)`. It holds
// the op's parameters, and gets each input as a `Real`. `random` is the element's value from the
// sampler, or with `takes_engine`, an Engine at its counter. Its result is rounded to the dtype.
namespace shardrand::detail {

/// How errors speak of an input.
struct InputWords {
  const char *name, *expected;
};

/// Rounds a step of a function to a floating dtype, where PyTorch computes in the tensor's own.
struct RoundsTo {
  DType dtype;

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool has_16_bits() const {
    return dtype == DType::float16 || dtype == DType::bfloat16;
  }
  SHARDRAND_HOST_DEVICE double operator()(double x) const { return x; }
  SHARDRAND_HOST_DEVICE float operator()(float x) const {
    if (!has_16_bits()) return x;
    return dtype == DType::float16 ? static_cast<float>(Float16(x))
                                   : static_cast<float>(BFloat16(x));
  }
};

/// `curand_uniform`.
template <class Engine>
SHARDRAND_HOST_DEVICE float next_uniform(Engine& engine) {
  const std::uint32_t word = engine();
  return scalar::unit_uniform<float>(Vendor::nvidia, &word);
}

template <class ItsReal>
struct BernoulliFunction {
  using Real = ItsReal;
  static constexpr bool takes_engine = false;
  static constexpr InputWords inputs[1] = {{"p", "probabilities from 0 to 1"}};

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, Real p) { return (p >= 0) & (p <= 1); }
  SHARDRAND_HOST_DEVICE float operator()(float uniform, Real p) const {
    return uniform <= p ? 1 : 0;
  }
};

template <class ItsReal>
struct RReluFunction {
  using Real = ItsReal;
  static constexpr bool takes_engine = false;
  static constexpr InputWords inputs[1] = {{"input", "any numbers"}};

  double lower, range;
  RoundsTo rounded;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, Real /*x*/) { return true; }
  SHARDRAND_HOST_DEVICE Real operator()(Real uniform, Real x) const {
    const auto slope = static_cast<Real>(scalar::fma(double{rounded(uniform)}, range, lower));
    return x <= 0 ? slope : 1;
  }
};

}  // namespace shardrand::detail
