#pragma once

#include <cstdint>

#include "shardrand/detail/evaluate/host_state.hpp"
#include "shardrand/detail/flips.hpp"
#include "shardrand/detail/values/convert.hpp"

// Reads probabilities, compares uniforms with them, and writes ones and zeros.
namespace shardrand::detail {

/// Indices that follow each other along the innermost axis.
struct FlipRun {
  Index first, count;
  std::int64_t p_address, out_address;
};

SHARDRAND_CALLS_EITHER_SIDE
template <class Visitor>
SHARDRAND_HOST_DEVICE void for_each_run(const Flips& flips, Index first, Index end,
                                        const Visitor& visit) {
  SHARDRAND_KEEP_LOOP
  while (first < end) {
    FlipRun run{first, end - first, 0, 0};
    Index outer = first;
    SHARDRAND_KEEP_LOOP
    for (int dim = flips.axis_count - 1; dim >= 0; --dim) {
      const Flips::Axis& axis = flips.axes[dim];
      const Index next = dim > 0 ? outer / axis.count : 0;
      const Index position = outer - next * axis.count;
      if (dim == flips.axis_count - 1) run.count = lesser(run.count, axis.count - position);
      run.p_address += static_cast<std::int64_t>(position) * axis.p_step;
      run.out_address += static_cast<std::int64_t>(position) * axis.out_step;
      outer = next;
    }
    visit(run);
    first += run.count;
  }
}

/// Calls `visit(i, p)` for the i-th of a run's probabilities, in the precision that the op
/// compares.
SHARDRAND_CALLS_EITHER_SIDE
template <class Visitor>
SHARDRAND_HOST_DEVICE void for_each_probability(const Flips& flips, const FlipRun& run,
                                                const Visitor& visit) {
  const std::int64_t step = flips.axes[flips.axis_count - 1].p_step;
  const auto count = static_cast<std::int64_t>(run.count);
  const auto read = [&](const auto* data, auto real) {
    data += run.p_address;
    SHARDRAND_KEEP_LOOP
    for (std::int64_t i = 0; i < count; ++i) visit(i, number_cast<decltype(real)>(data[i * step]));
  };
  if (flips.compares_doubles) return read(static_cast<const double*>(flips.p), 0.0);
  visit_floating_type(flips.p_dtype, [&](auto tag) {
    read(static_cast<const typename decltype(tag)::Type*>(flips.p), 0.0F);
  });
}

template <class Real>
SHARDRAND_HOST_DEVICE bool is_probability(Real p) {
  return p >= 0 && p <= 1;
}

/// Writes the indices from `first` up to `end`, given `uniform_at(index - first)`. False if some p
/// was no probability.
SHARDRAND_CALLS_EITHER_SIDE
template <class UniformAt>
SHARDRAND_HOST_DEVICE bool flip(const Flips& flips, Index first, Index end,
                                const UniformAt& uniform_at) {
  const std::int64_t step = flips.axes[flips.axis_count - 1].out_step;
  bool valid = true;
  for_each_run(flips, first, end, [&](const FlipRun& run) {
    visit_size(flips.out_size, [&](auto tag) {
      using Word = typename decltype(tag)::Type;
      Word* const out = static_cast<Word*>(flips.out) + run.out_address;
      const auto one = static_cast<Word>(flips.one);
      const auto skipped = static_cast<std::int64_t>(run.first - first);
      for_each_probability(flips, run, [&, out, step](std::int64_t i, auto p) {
        valid = valid && is_probability(p);
        const auto element = static_cast<Word>(one * (uniform_at(skipped + i) <= p));
        SHARDRAND_MEMCPY(out + i * step, &element, sizeof element);
      });
    });
  });
  return valid;
}

/// The last p that is no probability, or else 0.
SHARDRAND_HOST_DEVICE inline double last_improbable(const Flips& flips, Index first, Index end) {
  double found = 0;
  for_each_run(flips, first, end, [&](const FlipRun& run) {
    for_each_probability(flips, run, [&](std::int64_t /*i*/, auto p) {
      if (!is_probability(p)) found = p;
    });
  });
  return found;
}

/// What a back end on the host checks before it writes.
inline void require_flippable(const Flips& flips, Index first, Index end) {
  require_reachable(flips.origin, Flips::reach);
  if (const double p = last_improbable(flips, first, end); p != 0) {
    refuse("p", "expected probabilities from 0 to 1, got ", p);
  }
}

/// The four indices of one subsequence. Reads state tensors, so it must run where they live.
SHARDRAND_HOST_DEVICE inline bool flip_block(const Flips& flips, Index subsequence) {
  const Origin origin = flips.origin.loaded();
  const Block block = philox(origin.seed, subsequence, origin.offset / 4);
  const Index first = 4 * subsequence;
  return flip(flips, first, lesser(first + 4, flips.size), [&](std::int64_t place) {
    const Block words =
        words_from<scalar::BernoulliSampler<float>>(block, static_cast<unsigned>(place));
    return scalar::unit_uniform<float>(flips.vendor, words.words);
  });
}

}  // namespace shardrand::detail
