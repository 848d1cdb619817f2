#pragma once

#include <cstdint>
#include <type_traits>

#include "gpu/grid.hpp"
#include "gpu/seeded_philox.hpp"
#include "gpu/store.hpp"
#include "shardrand/detail/any_sampler.hpp"
#include "shardrand/detail/layout.hpp"
#include "shardrand/detail/walk.hpp"

// The kernels of every GPU back end, from the fastest to the most general. No thread waits for
// another, so a loop over the grid runs them on a CPU too.
namespace shardrand::detail::gpu {

/// Consecutive indices within one of PyTorch's launches, bound for consecutive places.
struct Run {
  Launch launch;
  Index first, size;
  Index first_sweep, sweeps;

  Run(const Launch& within, Index first_index, Index count)
      : launch(within),
        first(first_index),
        size(count),
        first_sweep(within.position(first).sweep),
        sweeps(within.position(first + size - 1).sweep + 1 - first_sweep) {}
};

/// All that a sampler makes of one block.
template <class Sampler>
struct BlockValues {
  typename Sampler::Value lanes[lanes_of<Sampler>];

  SHARDRAND_HOST_DEVICE BlockValues(const Sampler& sampler, const Block& block) {
    SHARDRAND_UNROLL
    for (unsigned lane = 0; lane < lanes_of<Sampler>; lane += Sampler::values) {
      const auto result = sampler(&block.words[lane / Sampler::values * Sampler::words]);
      if constexpr (Sampler::values == 1) {
        lanes[lane] = result;
      } else {
        lanes[lane] = result.first;
        lanes[lane + 1] = result.second;
      }
    }
  }
};

/// A float normal under one vendor's GPU math. As constants, they leave no branch in the kernel.
template <Vendor Owner>
struct NativeNormalSampler : scalar::Yields<float, 2> {
  float mean, std;

  SHARDRAND_HOST_DEVICE Pair<float> operator()(const std::uint32_t* w) const {
    return scalar::NormalSampler<float>{{}, {Owner, Math::gpu}, mean, std}(w);
  }
};

/// A thread stands in for as many of PyTorch's neighbouring threads as fill 16 bytes, so each lane
/// of their blocks is one store. Needs a planar run that starts with a sweep, at an aligned
/// address. Such a run has fewer than 2^31 elements.
template <class Sampler, class Element>
struct VectorKernel {
  static constexpr unsigned width = 16 / sizeof(Element);
  static constexpr unsigned lanes = lanes_of<Sampler>;

  Sampler sampler;
  Origin origin;
  std::uint32_t slots, size;
  std::uint32_t first_sweep, whole_sweeps, sweeps;
  Element* out;

  VectorKernel(const Sampler& its_sampler, const Run& run, void* data)
      : sampler(its_sampler),
        origin(run.launch.origin),
        slots(run.launch.slots),
        size(low_half(run.size)),
        first_sweep(low_half(run.first_sweep)),
        whole_sweeps(size / (slots * lanes)),
        sweeps(low_half(run.sweeps)),
        out(static_cast<Element*>(data)) {}

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    if (thread.column >= slots / width) return;
    const Origin start = origin.loaded();
    const SeededPhilox words(start.seed);
    const std::uint64_t first_block = start.offset / 4 + first_sweep;

    // Until the counter carries, part of Philox's first two rounds is the same for every sweep.
    const std::uint32_t plain_sweeps = lesser(whole_sweeps, UINT32_MAX - low_half(first_block));
    std::uint32_t sweep = thread.row;
    for (; sweep < plain_sweeps; sweep += thread.rows) {
      const std::uint64_t block = join(high_half(first_block), low_half(first_block) + sweep);
      write_vectors(words, block, sweep, thread.column * width);
    }
    for (; sweep < sweeps; sweep += thread.rows) {
      for (std::uint32_t slot = thread.column; slot < slots; slot += slots / width) {
        write_elements(words, first_block + sweep, sweep, slot);
      }
    }
  }

  SHARDRAND_HOST_DEVICE void write_vectors(const SeededPhilox& words, std::uint64_t block,
                                           std::uint32_t sweep, std::uint32_t slot) const {
    float values[lanes][width];
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < width; ++i) {
      const BlockValues<Sampler> made(sampler, words(counter(slot + i, block)));
      SHARDRAND_UNROLL
      for (unsigned lane = 0; lane < lanes; ++lane) values[lane][i] = made.lanes[lane];
    }
    SHARDRAND_UNROLL
    for (unsigned lane = 0; lane < lanes; ++lane) {
      store_vector(out + place(sweep, slot, lane), values[lane]);
    }
  }

  SHARDRAND_HOST_DEVICE void write_elements(const SeededPhilox& words, std::uint64_t block,
                                            std::uint32_t sweep, std::uint32_t slot) const {
    if (place(sweep, slot, 0) >= size) return;
    const BlockValues<Sampler> made(sampler, words(counter(slot, block)));
    SHARDRAND_UNROLL
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const std::uint32_t at = place(sweep, slot, lane);
      if (at < size) out[at] = to_element<Element>(made.lanes[lane]);
    }
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t place(std::uint32_t sweep, std::uint32_t slot,
                                                          unsigned lane) const {
    return (sweep * lanes + lane) * slots + slot;
  }
};

// It trades threads for registers, which keep all that its sweeps have in common.
template <class Sampler, class Element>
inline constexpr unsigned blocks_per_multiprocessor<VectorKernel<Sampler, Element>> = 2;

/// A thread computes one block per sweep, and stores those of its lanes that the run holds.
template <class Sampler>
struct BlockKernel {
  static constexpr unsigned lanes = lanes_of<Sampler>;

  Sampler sampler;
  Run run;
  Output out;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    Launch launch = run.launch;
    if (thread.column >= launch.slots) return;
    launch.origin = launch.origin.loaded();
    const SeededPhilox words(launch.origin.seed);
    const Index lane_step = launch.order == Order::planar ? launch.slots : 1;

    for (Index sweep = run.first_sweep + thread.row; sweep < run.first_sweep + run.sweeps;
         sweep += thread.rows) {
      // Places before the run wrap around, and so fail the same test as those after it.
      const Index first = launch.index({sweep, thread.column, 0}) - run.first;
      const auto holds = [&](unsigned lane) {
        return lane < launch.lanes && first + lane * lane_step < run.size;
      };
      unsigned held = 0;
      SHARDRAND_UNROLL
      for (unsigned lane = 0; lane < lanes; ++lane) held += holds(lane) ? 1U : 0U;
      if (held == 0) continue;

      const BlockValues<Sampler> made(sampler, words(launch.counter(sweep, thread.column)));
      out.visit<Sampler>([&](auto* data) {
        using Element = std::remove_pointer_t<decltype(data)>;
        if (lane_step == 1 && held == lanes &&
            is_aligned_for<Vector<Element, lanes>>(data + first)) {
          return store_vector(data + first, made.lanes);
        }
        SHARDRAND_UNROLL
        for (unsigned lane = 0; lane < lanes; ++lane) {
          if (holds(lane)) data[first + lane * lane_step] = to_element<Element>(made.lanes[lane]);
        }
      });
    }
  }
};

/// A thread finds each of its elements on its own, and uses one lane of a block. Serves any walk.
template <class Sampler>
struct ElementKernel {
  Sampler sampler;
  Layout layout;
  Walk walk;
  Output out;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    for (Index number = thread.column; number < walk.size(); number += thread.columns) {
      const Walk::Element element = walk.element(number);
      const Source source = layout.source(element.index);
      const auto value = lane_value(sampler, source.block, source.lane);
      out.visit<Sampler>([&](auto* data) {
        data[element.place] = to_element<std::remove_pointer_t<decltype(data)>>(value);
      });
    }
  }
};

struct AdvanceKernel {
  std::uint64_t* offset;
  std::uint64_t increment;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    if (thread.column == 0) *offset += increment;
  }
};

}  // namespace shardrand::detail::gpu
