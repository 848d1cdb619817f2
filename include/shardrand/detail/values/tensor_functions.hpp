#pragma once

#include <cstdint>

#include "shardrand/detail/values/convert.hpp"
#include "shardrand/detail/values/scalar.hpp"

// An op that reads tensors is one function of an element: `function(random, inputs...)`. It holds
// the op's parameters, and gets each input as a `Real`. `random` is the element's value from the
// sampler, or with `takes_engine`, an Engine at its counter. Its result is rounded to the dtype.
//
// A function that lies in an .inl file is over lanes, so that a CPU runs it in SIMD. It reads its
// engine through `next_word` and `next_block`, and has some `methods`, of which `method_of` picks
// one for an input. It is called as `function(method, engine, inputs...)`. A negative result asks
// for another attempt, and means that this one took `words_of_attempt`.
namespace shardrand::detail {

template <class Function, class = void>
inline constexpr bool is_over_lanes = false;
template <class Function>
inline constexpr bool is_over_lanes<Function, std::void_t<decltype(Function::methods)>> = true;

/// One element's result, after as many attempts as it takes.
template <class Function, class Random, class Real, class... More>
SHARDRAND_HOST_DEVICE auto evaluate(const Function& function, Random&& random, Real x,
                                    More... more) {
  if constexpr (is_over_lanes<Function>) {
    while (true) {
      const Real result = function(Function::method_of(x), random, x, more...);
      if (Function::words_of_attempt == 0 || result >= 0) return result;
    }
  } else {
    return function(random, x, more...);
  }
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
  scalar::RoundsTo rounded;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, Real /*x*/) { return true; }
  SHARDRAND_HOST_DEVICE Real operator()(Real uniform, Real x) const {
    const auto slope = static_cast<Real>(scalar::fma(double{rounded(uniform)}, range, lower));
    return x <= 0 ? slope : 1;
  }
};

}  // namespace shardrand::detail
