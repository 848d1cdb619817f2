#pragma once

#include <cstdint>
#include <utility>

#include "shardrand/detail/plan/inputs.hpp"
#include "shardrand/detail/torch/layout.hpp"
#include "shardrand/detail/torch/planning.hpp"

// `bernoulli_` with a tensor of probabilities runs in PyTorch's old pointwise kernel, which numbers
// elements in a way of its own.
namespace shardrand::detail {

/// A TensorBernoulli whose `p` is at hand, so that its strides can bear on the order.
struct BernoulliOfView {
  const ConstView& p;
};

template <>
inline constexpr const char* name_of<TensorBernoulli> = "TensorBernoulli";
template <>
inline constexpr const char* name_of<BernoulliOfView> = name_of<TensorBernoulli>;

struct TensorBernoulliOp {
  static constexpr Tracked tracked = Tracked::yes;

  DType dtype;
  const ConstView* p = nullptr;
};

inline TensorBernoulliOp rule(TensorBernoulli /*op*/, DType dtype, const Profile& /*profile*/) {
  require_dtype("bernoulli", dtype, Accepts::numbers_or_bool);
  return {dtype};
}

inline TensorBernoulliOp rule(const BernoulliOfView& bernoulli, DType dtype,
                              const Profile& profile) {
  return {rule(TensorBernoulli{}, dtype, profile).dtype, &bernoulli.p};
}

/// The indices go in row-major order. But a dim trades places with a later one if some tensor has a
/// smaller stride for it, and none a larger.
inline Strides pointwise_strides(const Shape& shape, const Strides& first, const Strides& second) {
  int order[max_dims] = {};
  for (int dim = 0; dim < shape.size(); ++dim) order[dim] = dim;
  for (int outer = 0; outer < shape.size(); ++outer) {
    for (int inner = outer + 1; inner < shape.size(); ++inner) {
      const int a = order[outer];
      const int b = order[inner];
      const bool rises = first[a] < first[b] || second[a] < second[b];
      const bool falls = first[a] > first[b] || second[a] > second[b];
      if (shape[a] > 1 && shape[b] > 1 && rises && !falls) std::swap(order[outer], order[inner]);
    }
  }
  return strides_in_order(shape, order);
}

inline PlannedOp plan(const TensorBernoulliOp& op, const Shape& shape, const Strides& strides,
                      const Profile& profile, const PhiloxState& state) {
  require_drawable(op.dtype, shape, strides);
  const auto size = static_cast<Index>(numel(shape));
  require_size(shape, Index{1} << 34);
  const DType real = op.dtype == DType::float64 ? DType::float64 : DType::float32;
  Strides index_strides = contiguous_strides(shape);
  if (const ConstView* p = op.p; p != nullptr && size > 0) {
    // The order follows the copies that PyTorch would make. We make none.
    const Strides given = unflipped(p->strides());
    const Strides converted = p->dtype() == real ? given : strides_like(p->shape(), given);
    index_strides = pointwise_strides(shape, may_overlap(shape, strides) ? index_strides : strides,
                                      broadcast_strides("p", p->shape(), converted, shape));
  }
  const std::uint64_t words = size > 0 ? 12 : 0;
  advanced(state.offset, words);
  Plan whole(uniforms_up_to_one<float>(profile),
             {state, AnyMapping::of<PointwiseMapping<4>>(), {1 << 13, 4}, Split::none(size)}, shape,
             index_strides, words);
  if (real == DType::float64) {
    whole.end_in(BernoulliFunction<double>{}, op.dtype);
  } else {
    whole.end_in(BernoulliFunction<float>{}, op.dtype);
  }
  return {whole, strides, words};
}

}  // namespace shardrand::detail
