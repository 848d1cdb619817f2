#pragma once

#include <iterator>
#include <string_view>

#include "shardrand/detail/plan/byte_span.hpp"
#include "shardrand/detail/plan/plan.hpp"

// The checks of an op's inputs that need not read them.
namespace shardrand::detail {

/// The strides of an input called `name`, once it is expanded to `shape`.
inline Strides broadcast_strides(std::string_view name, const Shape& input, const Strides& strides,
                                 const Shape& shape) {
  Strides expanded = shape;
  bool fits = input.size() <= shape.size();
  for (int dim = 0; fits && dim < shape.size(); ++dim) {
    const int own = dim - (shape.size() - input.size());
    fits = own < 0 || input[own] == 1 || input[own] == shape[dim];
    expanded[dim] = own >= 0 && input[own] == shape[dim] ? strides[own] : 0;
  }
  if (!fits) refuse(name, "expected a shape that broadcasts to ", shape, ", got ", input);
  return expanded;
}

inline void require_input(std::string_view name, const ConstView& input, const View& out) {
  if (facts(input.dtype()).family != Family::floating) {
    refuse("dtype", "expected a floating dtype for ", name, ", got ", input.dtype());
  }
  const Shape& shape = out.shape();
  const Strides strides = broadcast_strides(name, input.shape(), input.strides(), shape);
  bool is_in_place = input.data() == out.data() && size_of(input.dtype()) == size_of(out.dtype());
  for (int dim = 0; dim < shape.size(); ++dim) {
    is_in_place = is_in_place && (shape[dim] == 1 || strides[dim] == out.strides()[dim]);
  }
  // Otherwise a result could take the place of an element that is yet to be read.
  if (numel(shape) > 0 && !is_in_place && ByteSpan(input).meets(ByteSpan(out))) {
    refuse(name, "expected the output itself or memory apart from it, got a view that reaches ",
           "into it; pass a copy");
  }
}

inline void require_inputs(const Plan& plan, const Inputs& inputs, const View& out) {
  if (inputs.size() == 0) return plan.require_no_inputs();
  if (!plan.function()) refuse("inputs", "expected none for this draw, got ", inputs.size());
  plan.require_fit(out);
  plan.function().visit([&](auto /*op*/, const auto& function) {
    const auto count = static_cast<int>(std::size(function.inputs));
    if (inputs.size() != count) refuse("inputs", "expected ", count, ", got ", inputs.size());
    for (int i = 0; i < count; ++i) require_input(function.inputs[i].name, inputs[i], out);
  });
}

}  // namespace shardrand::detail
