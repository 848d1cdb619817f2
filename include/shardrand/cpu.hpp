#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "shardrand/detail/backends/cpu.hpp"
#include "shardrand/detail/torch/multinomial.hpp"
#include "shardrand/detail/torch/replacement.hpp"
#include "shardrand/fill.hpp"
#include "shardrand/keys.hpp"

// The CPU back end, and the ops that sort, which only it has. Link `shardrand::cpu`.
namespace shardrand {

/// `torch.randperm` of the length of a 1-D view. It sorts, so it is not a Draw: it cannot be sliced
/// or sharded, and takes about 16 bytes of memory per element.
inline void randperm(const Cpu& cpu, Generator& generator, const View& out) {
  if (out.shape().size() != 1) {
    detail::refuse("shape", "expected one dim for randperm, got ", out.shape());
  }
  const auto permutation = detail::plan_permutation(generator, out.dtype(), out.shape()[0]);
  const auto shuffle = [&](std::uint64_t* sorted, std::size_t begin, std::size_t end) {
    detail::shuffle_tie(sorted, begin, end, permutation.ties.loaded());
  };
  detail::argsort(cpu, permutation.sort_keys, permutation.key_bits, shuffle, out);
  generator.reserve(permutation.increment);
}

namespace detail {

inline void sample(const Cpu& cpu, const ConstView& weights, const std::vector<Plan>& noise,
                   const View& out, TieOrder ties = TieOrder::of_topk) {
  write_samples(top_ratios(cpu, weights, noise, static_cast<Index>(out.shape().end()[-1])), ties,
                out);
}

inline void sample_with_replacement(const Cpu& cpu, Generator& generator, const ConstView& weights,
                                    const View& out, bool deterministic) {
  const DefaultFloatEnvironment environment;
  visit_floating_type(weights.dtype(), [&](auto tag) {
    SamplerWithReplacement<typename decltype(tag)::Type> sampler(weights, out, generator.profile(),
                                                                 deterministic);
    advanced(generator.offset(), sampler.increment());
    sampler.sample(philox_state_of(generator),
                   [&](const Plan& plan, const View& uniforms) { run(cpu, plan, {}, uniforms); });
    generator.reserve(sampler.increment());
  });
}

}  // namespace detail

/// `torch.multinomial` of one row of weights, or of a matrix of rows. `out` is int64, and the
/// length of its rows is the number of samples. `deterministic` stands for
/// `torch.use_deterministic_algorithms(True)`, which bears on one row sampled with replacement.
inline void multinomial(const Cpu& cpu, Generator& generator, const ConstView& weights,
                        const View& out, bool replacement = false, bool deterministic = false) {
  detail::require_multinomial(weights, out, replacement);
  if (replacement && out.shape().end()[-1] > 1) {
    return detail::sample_with_replacement(cpu, generator, weights, out, deterministic);
  }
  const Strides strides =
      detail::strides_like(weights.shape(), detail::unflipped(weights.strides()));
  Generator moved = generator;
  const Draw noise = moved.draw(Exponential{}, weights.dtype(), weights.shape(), strides);
  detail::sample(cpu, weights, {detail::plan_of(noise)}, out);
  generator = moved;
}

/// This form takes a draw of `Exponential{}` with the weights' dtype and shape, such as one rank's
/// rows of what a generator's `multinomial` would draw.
inline void multinomial(const Cpu& cpu, const Draw& noise, const ConstView& weights,
                        const View& out) {
  detail::require_multinomial(weights, out, false);
  detail::plan_of(noise).require_no_inputs();
  if (noise.dtype() != weights.dtype() || noise.shape() != weights.shape()) {
    detail::refuse("noise", "expected the weights' ", weights.dtype(), " ", weights.shape(),
                   ", got ", noise.dtype(), " ", noise.shape());
  }
  detail::sample(cpu, weights, {detail::plan_of(noise)}, out);
}

/// Each row gets what a call of its own would, from its own generator. Rows may share one.
inline void multinomial(const Cpu& cpu, const std::vector<Generator*>& generators,
                        const ConstView& weights, const View& out) {
  detail::require_multinomial(weights, out, false);
  const Shape& shape = weights.shape();
  if (Shape{generators.size(), shape[shape.size() - 1]} != shape) {
    detail::refuse("generators", "expected one for each row of a matrix, got ", generators.size(),
                   " for ", shape);
  }
  std::map<Generator*, Generator> moved;
  std::vector<detail::Plan> noise;
  noise.reserve(generators.size());
  for (Generator* generator : generators) {
    if (generator == nullptr) detail::refuse("generators", "expected one for each row, got null");
    Generator& copy = moved.try_emplace(generator, *generator).first->second;
    noise.push_back(detail::plan_of(copy.draw(Exponential{}, weights.dtype(), {shape[1]})));
  }
  detail::sample(cpu, weights, noise, out);
  for (const auto& [generator, copy] : moved) *generator = copy;
}

/// This form takes one key for each row, whose samples then depend on no other row. The batch has
/// the shape of the weights without their last dim. PyTorch has no such op.
inline void multinomial(const Cpu& cpu, const KeyBatch& keys, const ConstView& weights,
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
  detail::sample(cpu, weights, {noise.plan}, out, detail::TieOrder::by_column);
}

}  // namespace shardrand
