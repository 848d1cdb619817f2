#pragma once

#include "shardrand/detail/base/config.hpp"

// An op that reads tensors is one function of an element: `function(random, inputs...)`. It holds
// the op's parameters, and gets each input as a `Real`. `random` is the element's value from the
// sampler, or with `takes_engine`, an Engine at its counter. Its result is rounded to the dtype.
namespace shardrand::detail {

/// How errors speak of an input.
struct InputWords {
  const char *name, *expected;
};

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

}  // namespace shardrand::detail
