#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "shardrand/detail/torch/attention.hpp"
#include "shardrand/detail/torch/bernoulli.hpp"
#include "shardrand/detail/torch/discrete_rules.hpp"
#include "shardrand/detail/torch/dropout.hpp"
#include "shardrand/detail/torch/dtensor.hpp"
#include "shardrand/detail/torch/planning.hpp"
#include "shardrand/detail/torch/randperm.hpp"
#include "shardrand/detail/torch/real_rules.hpp"
#include "shardrand/detail/torch/tensor_rules.hpp"
#include "shardrand/distributions.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/shard.hpp"
#include "shardrand/state.hpp"

namespace shardrand {

class Generator;

namespace detail {
inline PhiloxState philox_state_of(const Generator& generator);
}

/// PyTorch's CUDA generator. It only does offset arithmetic: each op becomes a Draw, in constant
/// time, and a back end computes the values. A call that throws leaves it unchanged. Like a
/// `<random>` engine it is a plain value, for one thread at a time.
class Generator {
 public:
  /// A negative seed wraps, as in PyTorch.
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  Generator(const Profile& profile, Integer seed)
      : Generator(profile, State{static_cast<std::uint64_t>(seed), 0}) {}
  Generator(const Profile& profile, const State& state) : profile_(profile) { set_state(state); }
  /// The seed and a base offset stay in the back end's memory. `offset()` is then relative to that
  /// base, as PyTorch's is during graph capture, and `advance` adds it to the base.
  Generator(const Profile& profile, const StateTensors& tensors)
      : profile_(profile), tensors_(tensors) {}

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] const std::optional<StateTensors>& tensors() const { return tensors_; }

  [[nodiscard]] State state() const {
    require_host_state();
    return state_;
  }
  void set_state(const State& state) {
    require_host_state();
    detail::require_whole_blocks(state.offset);
    state_ = state;
  }
  /// Also returns the offset to 0.
  void manual_seed(std::uint64_t seed) { set_state({seed, 0}); }

  [[nodiscard]] std::uint64_t offset() const { return state_.offset; }
  void set_offset(std::uint64_t offset) {
    detail::require_whole_blocks(offset);
    state_.offset = offset;
  }

  /// Sets aside `words` words of every subsequence, rounded up to whole blocks, for a kernel of
  /// your own. Returns the offset at which they start.
  std::uint64_t reserve(std::uint64_t words) {
    const std::uint64_t start = state_.offset;
    state_.offset = detail::advanced(start, detail::round_up_to_block(words));
    return start;
  }

  /// The op on a contiguous tensor. Dropping the result skips the op.
  template <class Distribution>
  Draw draw(const Distribution& distribution, DType dtype, const Shape& shape) {
    return draw(distribution, dtype, shape, contiguous_strides(shape));
  }

  /// The op on a strided tensor, which PyTorch fills in memory order.
  template <class Distribution>
  Draw draw(const Distribution& distribution, DType dtype, const Shape& shape,
            const Strides& strides) {
    const auto op = rule_of(distribution, dtype);
    Draw whole = detail::draw_of(detail::name_of<Distribution>,
                                 plan(op, shape, strides, profile_, philox_state()));
    state_.offset += whole.increment();
    return whole;
  }

  /// One rank's part of the op on a DTensor.
  template <class Distribution>
  Draw draw(const Distribution& distribution, DType dtype, const Shard& owner, Seeding seeding) {
    return draw(distribution, dtype, owner, seeding, contiguous_strides(owner.global_shape()));
  }

  /// `strides` are the whole tensor's. The local tensor has no gaps, and orders its dims alike.
  template <class Distribution>
  Draw draw(const Distribution& distribution, DType dtype, const Shard& owner, Seeding seeding,
            const Strides& strides) {
    const auto op = rule_of(distribution, dtype);
    const char* name = detail::name_of<Distribution>;
    const Draw local = seeding == Seeding::dtensor
                           ? detail::draw_of(name, plan_dtensor(op, dtype, owner, strides))
                           : detail::draw_of(name, plan(op, owner.global_shape(), strides, profile_,
                                                        philox_state()))
                                 .shard(owner);
    reserve(local.increment());
    return local;
  }

 private:
  friend detail::PhiloxState detail::philox_state_of(const Generator& generator);

  template <class Distribution>
  [[nodiscard]] auto rule_of(const Distribution& distribution, DType dtype) const {
    using detail::rule;
    return rule(distribution, dtype, profile_);
  }

  void require_host_state() const {
    if (tensors_) detail::refuse("state", "expected a generator with its own, got state tensors");
  }

  [[nodiscard]] detail::PhiloxState philox_state() const {
    if (tensors_) return {0, state_.offset, tensors_->seed(), tensors_->offset()};
    return {state_.seed, state_.offset};
  }

  template <class Op>
  [[nodiscard]] detail::PlannedOp plan_dtensor(const Op& op, DType dtype, const Shard& owner,
                                               const Strides& strides) const {
    detail::require_dtensor_offsets(profile_.torch);
    detail::require_drawable(dtype, owner.global_shape(), strides);
    return detail::plan_local(op, owner.local_shape(), strides, detail::ShardAccess::offsets(owner),
                              profile_, philox_state());
  }

  Profile profile_;
  State state_;
  std::optional<StateTensors> tensors_;
};

namespace detail {

inline PhiloxState philox_state_of(const Generator& generator) { return generator.philox_state(); }

inline PlannedPermutation plan_permutation(const Generator& generator, DType dtype,
                                           std::int64_t length) {
  return plan_permutation(dtype, length, generator.profile(), philox_state_of(generator));
}

}  // namespace detail

/// Moves the generator as `randperm` would, in constant time.
inline void skip_randperm(Generator& generator, DType dtype, std::int64_t length) {
  generator.reserve(detail::plan_permutation(generator, dtype, length).increment);
}

}  // namespace shardrand
