#pragma once

#include <cstdint>
#include <type_traits>

#include "shardrand/detail/values/scalar.hpp"

namespace shardrand::detail {

/// A GPU nearly always draws in its own vendor's math, so the commonest samplers have a form for
/// it.
template <class Sampler>
inline constexpr bool has_native_form = std::is_same_v<Sampler, scalar::NormalSampler<float>> ||
                                        std::is_same_v<Sampler, scalar::ExponentialSampler<float>>;

/// A sampler under one vendor's GPU math. As constants, they leave no branch in a kernel.
template <Vendor Owner, class Sampler>
struct NativeSampler : Sampler {
  SHARDRAND_HOST_DEVICE static bool replaces(const Sampler& sampler) {
    return sampler.arithmetic.vendor == Owner && sampler.arithmetic.math == Math::gpu;
  }

  SHARDRAND_HOST_DEVICE auto operator()(const std::uint32_t* w) const {
    Sampler known = *this;
    known.arithmetic = {Owner, Math::gpu, known.arithmetic.to_float16};
    return known(w);
  }
};

}  // namespace shardrand::detail
