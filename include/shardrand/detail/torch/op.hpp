#pragma once

#include <cstdint>

#include "shardrand/detail/plan/any_sampler.hpp"
#include "shardrand/detail/plan/plan.hpp"
#include "shardrand/detail/torch/releases.hpp"
#include "shardrand/profile.hpp"

// From a distribution to a plan takes two steps. Its `rule(distribution, dtype, profile)` checks
// the parameters and returns an op. Then `plan(op, shape, strides, profile, state)` lays that op
// over a tensor.
namespace shardrand::detail {

/// Whether DTensor moves the offset around an op. Where it does not, all ranks draw the same noise.
enum class Tracked : bool { no, yes };

inline Tracked tracked_in_later_releases(const Profile& profile) {
  return release_of(profile.torch).tracks_more_ops ? Tracked::yes : Tracked::no;
}

/// Each distribution has one beside its rule.
template <class Distribution>
inline constexpr const char* name_of = nullptr;

/// An op that PyTorch runs with its common kernel for distributions.
struct DistributionOp {
  AnySampler sampler;
  Tracked tracked = Tracked::yes;
};

struct PlannedOp {
  Plan plan;
  Strides strides;          // of the tensor that PyTorch returns
  std::uint64_t increment;  // of the generator's offset
};

inline Arithmetic arithmetic_of(const Profile& profile) {
  return {profile.gpu.vendor(), profile.math, false};
}

/// For a sampler that ends in `last_fma`, and whose values are then cast to `dtype`.
inline Arithmetic arithmetic_of(const Profile& profile, DType dtype) {
  return {profile.gpu.vendor(), profile.math, facts(dtype).part == DType::float16};
}

/// The vendor's own uniforms. None reaches this upper bound, so 1 is not turned into 0.
template <class Real>
AnySampler uniforms_up_to_one(const Profile& profile) {
  return {scalar::UniformSampler<Real>{{}, profile.gpu.vendor(), 0, 1, 2}, dtype_of<Real>};
}

/// Calls `make(Real{})` with the type that PyTorch computes `dtype` in, and wraps the sampler.
template <class Make>
AnySampler in_precision_of(DType dtype, const Make& make) {
  return facts(dtype).part == DType::float64 ? AnySampler(make(0.0), dtype)
                                             : AnySampler(make(0.0F), dtype);
}

}  // namespace shardrand::detail
