#pragma once

#include <cstdint>

#include "shardrand/detail/backends/cpu.hpp"
#include "shardrand/detail/torch/replacement.hpp"
#include "shardrand/fill.hpp"
#include "shardrand/keys.hpp"
#include "shardrand/multinomial.hpp"

// The CPU back end, and the ops that sort, which only it has. Link `shardrand::cpu`.
namespace shardrand {

/// `torch.randperm` of the length of a 1-D view. It sorts, so it is not a Draw: it cannot be sliced
/// or sharded, and takes about 9 bytes of memory per element.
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

inline void run(const Cpu& cpu, const Multinomial& op, const View& out) {
  write_samples(top_ratios(cpu, op, static_cast<Index>(out.shape().end()[-1])), op.ties, out);
  for (Index row = 0; op.states && row < op.rows(); ++row) {
    *op.states.offset(row) += op.noise[0].reserved_words();
  }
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

/// The form of `multinomial` that may sample with replacement. `deterministic` stands for
/// `torch.use_deterministic_algorithms(True)`, which bears on one row that is sampled so.
inline void multinomial(const Cpu& cpu, Generator& generator, const ConstView& weights,
                        const View& out, bool replacement, bool deterministic = false) {
  detail::require_multinomial(weights, out, replacement);
  if (!replacement || out.shape().end()[-1] == 1) return multinomial(cpu, generator, weights, out);
  detail::sample_with_replacement(cpu, generator, weights, out, deterministic);
}

}  // namespace shardrand
