#pragma once

#include <type_traits>
#include <vector>

#include "shardrand/detail/plan/inputs.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/generator.hpp"

// The ops of every back end. A back end itself has only `run`, for a plan or a list of them, and
// `advance`. Views, state tensors and batches of keys are in memory that it can reach.
namespace shardrand {
namespace detail {

template <class Backend>
void run_checked(const Backend& backend, const Draw& draw, const Inputs& inputs, const View& out) {
  require_inputs(plan_of(draw), inputs, out);
  run(backend, plan_of(draw), inputs, out);
}

/// A back end that lives in headers overloads this, to compile only that distribution.
template <class Backend, class Distribution>
void run_known(const Backend& backend, Tag<Distribution> /*known*/, const Plan& plan,
               const Inputs& inputs, const View& out) {
  run(backend, plan, inputs, out);
}

/// It moves the generator only if the back end returns.
template <class Known, class Backend, class Distribution>
void run_in_place(const Backend& backend, Generator& generator, const Distribution& distribution,
                  const Inputs& inputs, const View& out) {
  static_assert(!std::is_same_v<Distribution, DropoutMask>,
                "a mask depends on dropout's input: use generator.draw() with that, then fill");
  Generator moved = generator;
  const Draw draw = moved.draw(distribution, out.dtype(), out.shape(), out.strides());
  require_inputs(plan_of(draw), inputs, out);
  run_known(backend, Tag<Known>{}, plan_of(draw), inputs, out);
  generator = moved;
}

}  // namespace detail

/// Writes the draw's elements to a view of the same dtype and shape, with any strides.
template <class Backend>
void fill(const Backend& backend, const Draw& draw, const View& out) {
  detail::run_checked(backend, draw, {}, out);
}

/// Fills from the draw of an op that reads tensors. An input is floating, and broadcasts to the
/// draw's shape, so a shard needs only its own part. It may be `out` itself, but may not overlap
/// that otherwise. On a GPU, a value that the op does not accept aborts the kernel, as in PyTorch.
template <class Backend>
void fill(const Backend& backend, const Draw& draw, const ConstView& input, const View& out) {
  detail::run_checked(backend, draw, {{&input}}, out);
}
template <class Backend>
void fill(const Backend& backend, const Draw& draw, const ConstView& first, const ConstView& second,
          const View& out) {
  detail::run_checked(backend, draw, {{&first, &second}}, out);
}

/// Fills each view from its draw, with few GPU launches, or with CPU threads shared among small
/// tensors. The result is that of one call for each, in order, but a pair that is refused stops all
/// of them.
template <class Backend>
void fill(const Backend& backend, const std::vector<Draw>& draws, const std::vector<View>& views) {
  run(backend, detail::plans_of(draws), views);
}

/// Draws with the view's dtype, shape and strides and fills it, as PyTorch's in-place ops do.
template <class Backend, class Distribution>
void fill(const Backend& backend, Generator& generator, const Distribution& distribution,
          const View& out) {
  detail::run_in_place<Distribution>(backend, generator, distribution, {}, out);
}

template <class Backend>
void rand(const Backend& backend, Generator& generator, const View& out) {
  fill(backend, generator, Uniform{}, out);
}

template <class Backend>
void randn(const Backend& backend, Generator& generator, const View& out) {
  fill(backend, generator, Normal{}, out);
}

/// `out.bernoulli_(p)`: each element is 1 with its own probability. The strides of both views bear
/// on the values, as they do in PyTorch.
template <class Backend>
void bernoulli(const Backend& backend, Generator& generator, const ConstView& p, const View& out) {
  detail::run_in_place<TensorBernoulli>(backend, generator, detail::BernoulliOfView{p}, {{&p}},
                                        out);
}

/// Adds the generator's relative offset to its offset tensor, after the fills issued so far, and
/// restarts the relative offset at 0. In a captured graph, call it once at the end.
template <class Backend>
void advance(const Backend& backend, Generator& generator) {
  if (!generator.tensors()) {
    detail::refuse("state", "expected a generator with state tensors, got one with its own state");
  }
  advance(backend, *generator.tensors(), generator.offset());
  generator.set_offset(0);
}

}  // namespace shardrand
