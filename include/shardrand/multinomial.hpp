#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "shardrand/detail/torch/multinomial.hpp"
#include "shardrand/generator.hpp"
#include "shardrand/keys.hpp"

// `torch.multinomial` without replacement, on the CPU, CUDA and HIP back ends. `weights` is one row
// or a matrix of rows. `out` is int64, and the length of its rows is the number of samples. A
// weight that is negative, infinite or NaN, or a row of zeros, is refused, and on a GPU aborts the
// kernel.
namespace shardrand {

/// A seed and an offset for each row, as int64 or uint64 in the back end's memory.
struct StateBatch {
  Profile profile;
  ConstView seeds;
  View offsets;
};

template <class Backend>
void multinomial(const Backend& backend, Generator& generator, const ConstView& weights,
                 const View& out) {
  detail::require_multinomial(weights, out, false);
  const Strides strides =
      detail::strides_like(weights.shape(), detail::unflipped(weights.strides()));
  Generator moved = generator;
  const Draw noise = moved.draw(Exponential{}, weights.dtype(), weights.shape(), strides);
  run(backend, detail::Multinomial{weights, {detail::plan_of(noise)}}, out);
  generator = moved;
}

/// This form takes a draw of `Exponential{}` with the weights' dtype and shape, such as one rank's
/// rows of what a generator's `multinomial` would draw.
template <class Backend>
void multinomial(const Backend& backend, const Draw& noise, const ConstView& weights,
                 const View& out) {
  detail::require_multinomial(weights, out, false);
  detail::plan_of(noise).require_no_inputs();
  if (noise.dtype() != weights.dtype() || noise.shape() != weights.shape()) {
    detail::refuse("noise", "expected the weights' ", weights.dtype(), " ", weights.shape(),
                   ", got ", noise.dtype(), " ", noise.shape());
  }
  run(backend, detail::Multinomial{weights, {detail::plan_of(noise)}}, out);
}

/// Each row gets what a call of its own would, from its own generator. Rows may share one. A GPU
/// takes the rows one after another.
template <class Backend>
void multinomial(const Backend& backend, const std::vector<Generator*>& generators,
                 const ConstView& weights, const View& out) {
  detail::require_multinomial(weights, out, false);
  const Shape& shape = weights.shape();
  if (Shape{generators.size(), shape[shape.size() - 1]} != shape) {
    detail::refuse("generators", "expected one for each row of a matrix, got ", generators.size(),
                   " for ", shape);
  }
  std::map<Generator*, Generator> moved;
  detail::Multinomial op{weights, {}};
  op.noise.reserve(generators.size());
  for (Generator* generator : generators) {
    if (generator == nullptr) detail::refuse("generators", "expected one for each row, got null");
    Generator& copy = moved.try_emplace(generator, *generator).first->second;
    op.noise.push_back(detail::plan_of(copy.draw(Exponential{}, weights.dtype(), {shape[1]})));
  }
  run(backend, op, out);
  for (const auto& [generator, copy] : moved) *generator = copy;
}

/// Each row gets what a call of its own would, from its own seed and offset, and that offset moves
/// as the generator's would. A GPU takes all the rows at once, and a graph can capture the call.
template <class Backend>
void multinomial(const Backend& backend, const StateBatch& states, const ConstView& weights,
                 const View& out) {
  detail::require_multinomial(weights, out, false);
  detail::Multinomial op{weights, {}};
  op.states = detail::row_states(states.seeds, states.offsets, op.rows());
  Generator generator(states.profile, 0);
  op.noise = {detail::plan_of(generator.draw(Exponential{}, weights.dtype(), {op.columns()}))};
  run(backend, op, out);
}

/// This form takes one key for each row, whose samples then depend on no other row. The batch has
/// the shape of the weights without their last dim. PyTorch has no such op.
template <class Backend>
void multinomial(const Backend& backend, const KeyBatch& keys, const ConstView& weights,
                 const View& out) {
  detail::require_multinomial(weights, out, false);
  const Shape& shape = weights.shape();
  const bool is_matrix = shape.size() == 2;
  if (keys.shape != (is_matrix ? Shape{shape[0]} : Shape{})) {
    detail::refuse("key", "expected one for each row of ", shape, ", got a batch of ", keys.shape);
  }
  const std::uint64_t* fields = keys.keys != nullptr ? &keys.keys->seed : nullptr;
  const Shape batch = is_matrix ? Shape{shape[0], 1} : Shape{1};
  const auto noise = detail::plan_keyed(detail::keyed_noise_sampler(), shape, fields, batch);
  run(backend, detail::Multinomial{weights, {noise.plan}, detail::TieOrder::by_column}, out);
}

}  // namespace shardrand
