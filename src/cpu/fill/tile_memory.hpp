#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/fill/job.hpp"

namespace shardrand::detail {

/// What the passes over one tile read and write.
struct TileMemory {
  struct Bytes {
    alignas(64) std::byte bytes[tile_slots * sizeof(Block) * 2];  // the most that a tile yields
  };

  Words words;
  Bytes values, interleaved, elements;

  [[nodiscard]] std::byte* values_at(unsigned place, const Kernels& kernels) {
    return values.bytes + std::size_t{place} * tile_slots * kernels.value_size;
  }

  /// The elements at every place of the first `slots` blocks of `words`, block after block.
  const std::byte* all_elements(const Job& job, std::uint32_t slots) {
    const Kernels& kernels = job.kernels;
    const unsigned count = job.plan.sampler().places();
    void* places[4] = {};
    for (unsigned place = 0; place < count; ++place) places[place] = values_at(place, kernels);
    kernels.sample(job.plan.sampler(), words, slots, places, Stores::cached);
    kernels.interleave(places, count, slots, interleaved.bytes);
    if (kernels.convert == nullptr) return interleaved.bytes;
    kernels.convert(interleaved.bytes, std::size_t{slots} * count, elements.bytes);
    return elements.bytes;
  }
};

}  // namespace shardrand::detail
