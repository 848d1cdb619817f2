#pragma once

#include <cstdint>
#include <vector>

#include "shardrand/detail/evaluate/fill_list.hpp"
#include "shardrand/detail/evaluate/flipping.hpp"
#include "shardrand/detail/evaluate/serial_fill.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/generator.hpp"
#include "shardrand/state.hpp"
#include "shardrand/view.hpp"

// The back end that needs no library.
namespace shardrand {

/// Fills on the calling thread, with the values that `Cpu` gives. Its speed is that of your
/// compiler and flags.
struct Serial {};

/// Writes the draw's elements to a view of the same dtype and shape, with any strides.
/// It is a template so that only the files that call it compile the samplers.
template <class Samplers = detail::scalar::Samplers>
void fill(const Serial& /*serial*/, const Draw& draw, const View& out) {
  detail::fill_serially<Samplers>(detail::plan_of(draw), out);
}

/// An in-place op, as on any back end. It compiles only this distribution's samplers, and so do
/// `rand` and `randn`.
template <class Distribution>
void fill(const Serial& /*serial*/, Generator& generator, const Distribution& distribution,
          const View& out) {
  detail::draw_in_place(generator, distribution, out, [&](const Draw& draw) {
    detail::fill_serially<detail::SamplersOf<Distribution>>(detail::plan_of(draw), out);
  });
}

/// Fills each view from its draw, in order. A pair that is refused stops all of them.
template <class Samplers = detail::scalar::Samplers>
void fill(const Serial& /*serial*/, const std::vector<Draw>& draws,
          const std::vector<View>& views) {
  const auto plans = detail::plans_of(draws);
  const auto rounds = detail::in_rounds(plans, views);
  for (const detail::Plan* plan : plans) detail::require_reachable(*plan);
  for (const auto& round : rounds) {
    for (const auto& [plan, out] : round) detail::fill_serially<Samplers>(*plan, *out);
  }
}

/// As `Cpu`'s.
inline void bernoulli(const Serial& /*serial*/, Generator& generator, const ConstView& p,
                      const View& out) {
  detail::flip_in_place(generator, p, out, [](const detail::Flips& flips) {
    const detail::DefaultFloatEnvironment environment;
    detail::require_flippable(flips, 0, flips.size);
    for (detail::Index block = 0; 4 * block < flips.size; ++block) detail::flip_block(flips, block);
  });
}

/// Adds `increment`, a multiple of 4, to an offset tensor in host memory.
inline void advance(const Serial& /*serial*/, const StateTensors& state, std::uint64_t increment) {
  detail::advance_on_host(*state.offset(), increment);
}

}  // namespace shardrand
