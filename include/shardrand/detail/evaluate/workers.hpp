#pragma once

#include <cstdint>

#include "shardrand/detail/evaluate/chain_loop.hpp"

// One worker's share of a whole layout. Every element goes to exactly one of the workers.
namespace shardrand::detail {

#ifdef SHARDRAND_DEVICE_PASS
inline constexpr bool on_device = true;
#else
inline constexpr bool on_device = false;
#endif

/// Calls `put(address, value)`, finding each element on its own. Serves any layout, at the cost of
/// a block and several divisions for each value.
SHARDRAND_CALLS_EITHER_SIDE
template <class Sampler, class Put>
SHARDRAND_HOST_DEVICE void follow_elements(const IndexLayout& layout, const Sections& sections,
                                           const Sampler& sampler, Index worker, Index workers,
                                           const Put& put) {
  SHARDRAND_KEEP_LOOP
  for (Index number = worker; number < layout.size(); number += workers) {
    const IndexLayout::Element element = layout.element(number);
    const BlockAndPlace source = sections.at(element.index).block_and_place(element.index);
    put(element.address, value_at(sampler, source.block, source.place));
  }
}

/// How many blocks a CPU computes at a time: enough for the compiler to vectorise, and for stores
/// to fill cache lines.
inline constexpr unsigned blocks_on_host = 64;
/// Smaller rectangles would cost a CPU more than their elements do one by one.
inline constexpr Index smallest_rectangle_on_host = 16;

template <class Mapping, class Sampler, class Sink>
SHARDRAND_HOST_DEVICE void follow_chains(const Chains& chains, const Sampler& sampler,
                                         const Sink& sink, Index worker, Index workers) {
  // Short segments take a CPU through memory in order.
  const bool long_segments = on_device || Sink::has_fast_paths;
  const Segments segments = Segments::of(chains, long_segments ? workers : INT32_MAX);
  if (worker >= segments.count) return;
  ChainLoop<Sampler, Mapping, Sink>(sampler, chains, sink)
      .follow(segments, low_half(worker), low_half(minimum<Index>(workers, segments.count)));
}

}  // namespace shardrand::detail
