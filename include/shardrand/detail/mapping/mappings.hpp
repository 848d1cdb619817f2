#pragma once

#include <cstdint>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/philox.hpp"

// A mapping says which Philox block each index takes its value from. There is one for each stream.
//
// Indices are dealt out in iterations of equal size, after those of PyTorch's grid-stride loop. An
// iteration has one block in each of its slots, and a block has one value at each of its places. A
// mapping says how many `places` it uses, and answers two questions:
//
//   slot_and_place_of(i)               Which slot and place has the i-th index of an iteration?
//   counter(offset, iteration, slot)   Which Philox counter gives that slot its block?
namespace shardrand::detail {

struct SlotAndPlace {
  std::uint32_t slot, place;
};

/// The words that an index takes its value from.
struct BlockAndPlace {
  Block block;
  std::uint32_t place;
};

/// Every mapping starts from these, and hides those that its stream does otherwise.
struct MappingDefaults {
  static constexpr bool has_planes = false;
  static constexpr bool is_keyed = false;  // its values are meant to be the same each time
  static constexpr int rounds = philox_rounds;
  static constexpr unsigned neighbours = 1;  // how many consecutive indices share a block
  static constexpr unsigned slots_per_thread = 1;

  std::uint32_t slots;

  /// What the sampler gets for a place of a block.
  SHARDRAND_HOST_DEVICE static BlockAndPlace choose(const Block& block, std::uint32_t place) {
    return {block, place};
  }
};

template <class Mapping>
SHARDRAND_HOST_DEVICE Mapping with_slots(std::uint32_t slots) {
  Mapping mapping{};
  mapping.slots = slots;
  return mapping;
}

/// Cuts an iteration into equal planes. Each plane visits the slots in order, and takes the next
/// `Neighbours` places of each. The fast paths serve such a mapping. They need it to keep the
/// default `rounds` and `choose`, its subsequences below 2^32, and the counters of its first
/// iteration the same for any number of slots.
template <unsigned Planes, unsigned Neighbours>
struct DealtInPlanes : MappingDefaults {
  static constexpr bool has_planes = true;
  static constexpr unsigned planes = Planes;
  static constexpr unsigned neighbours = Neighbours;
  static constexpr unsigned places = Planes * Neighbours;
  /// The word of the counter that goes up by one from slot to slot.
  static constexpr int counting_word = 2;

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t plane_size() const {
    return slots * Neighbours;
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t iteration_size() const {
    return slots * places;
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE SlotAndPlace slot_and_place_of(std::uint32_t index) const {
    const std::uint32_t plane = Planes == 1 ? 0 : index / plane_size();
    const std::uint32_t within = index - plane * plane_size();
    return {within / Neighbours, plane * Neighbours + within % Neighbours};
  }
};

inline constexpr int no_counting_word = -1;

/// A slot is a GPU thread with a subsequence of its own.
template <unsigned Planes, unsigned Neighbours>
struct GridStrideMapping : DealtInPlanes<Planes, Neighbours> {
  [[nodiscard]] SHARDRAND_HOST_DEVICE static Block counter(std::uint64_t offset, Index iteration,
                                                           std::uint32_t slot) {
    return detail::counter(slot, offset / 4 + iteration);
  }
};

/// The places of a block lie a whole grid of threads apart. This is the stream of `rand` and its
/// kin.
template <unsigned Places>
struct PlanarMapping : GridStrideMapping<Places, 1> {};

/// Each thread has two neighbouring indices in each half of an iteration. This is the stream of
/// dropout on pairs, since it stopped wasting half of each block.
struct PairedMapping : GridStrideMapping<2, 2> {};

/// Each thread has `Width` neighbouring indices in an iteration, and takes as many blocks as those
/// need. This is the stream of dropout on vectors.
template <unsigned Width>
struct PackedMapping : DealtInPlanes<1, minimum(Width, 4U)> {
  static constexpr unsigned slots_per_thread = maximum(Width / 4, 1U);
  static constexpr int counting_word = slots_per_thread == 1 ? 2 : no_counting_word;

  [[nodiscard]] SHARDRAND_HOST_DEVICE static Block counter(std::uint64_t offset, Index iteration,
                                                           std::uint32_t slot) {
    return detail::counter(slot / slots_per_thread,
                           offset / 4 + iteration * slots_per_thread + slot % slots_per_thread);
  }
};

/// Each `Neighbours` indices have a subsequence of their own. The size of an iteration changes no
/// value. This is the stream of PyTorch's old pointwise kernel.
template <unsigned Neighbours>
struct PointwiseMapping : DealtInPlanes<1, Neighbours> {
  [[nodiscard]] SHARDRAND_HOST_DEVICE Block counter(std::uint64_t offset, Index iteration,
                                                    std::uint32_t slot) const {
    return detail::counter(iteration * this->slots + slot, offset / 4);
  }
};

/// A slot is a thread that reads on through its subsequence, for as many words as it needs. Its
/// `Places` indices lie a thread block apart, and each continues where the one before it stopped.
/// The size of an iteration changes no value. This is the stream of the samplers that reject.
template <unsigned Places>
struct EngineMapping : MappingDefaults {
  static constexpr unsigned places = Places, thread_block = 128, group = places * thread_block;

  [[nodiscard]] SHARDRAND_HOST_DEVICE static SlotAndPlace slot_and_place_of(std::uint32_t index) {
    return {index / group * thread_block + index % thread_block, index % group / thread_block};
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Block counter(std::uint64_t offset, Index iteration,
                                                    std::uint32_t slot) const {
    return detail::counter(iteration * slots + slot, offset / 4);
  }
};

/// Each index has the next word of subsequence 0. The size of an iteration changes no value. This
/// is the stream of memory-efficient attention.
struct ConsecutiveMapping : DealtInPlanes<1, 4> {
  static constexpr int counting_word = 0;

  [[nodiscard]] SHARDRAND_HOST_DEVICE Block counter(std::uint64_t offset, Index iteration,
                                                    std::uint32_t slot) const {
    return detail::counter(0, offset / 4 + iteration * slots + slot);
  }
};

/// Blocks count up in subsequence 0, from an offset that counts blocks and wraps without a carry.
/// The size of an iteration changes no value. This is the stream of a stateless key.
template <unsigned Places>
struct KeyedMapping : DealtInPlanes<1, Places> {
  static constexpr bool is_keyed = true;
  static constexpr int counting_word = 0;

  [[nodiscard]] SHARDRAND_HOST_DEVICE Block counter(std::uint64_t offset, Index iteration,
                                                    std::uint32_t slot) const {
    return detail::counter(0, offset + iteration * this->slots + slot);
  }
};

/// The stream of FlashAttention, which follows the layout of a matrix unit. An iteration is 16 rows
/// of `slots` indices, a multiple of 32. Each 32 columns of it have a subsequence, and 32 of its
/// blocks. A place is a byte, and the offset counts blocks.
struct FlashMapping : MappingDefaults {
  static constexpr unsigned rows = 16, columns = 32, places = 16;
  static constexpr int rounds = 7;

  [[nodiscard]] SHARDRAND_HOST_DEVICE SlotAndPlace slot_and_place_of(std::uint32_t index) const {
    const std::uint32_t row = index / slots;
    const std::uint32_t column = index % slots;
    return {column / columns * columns + row % 8 * 4 + column % 8 / 2,
            column % columns / 8 * 4 + row / 8 * 2 + column % 2};
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE static Block counter(std::uint64_t offset, Index iteration,
                                                           std::uint32_t slot) {
    return detail::counter(join(slot / columns, low_half(iteration)), offset + slot % columns);
  }

  /// Samplers take words, so a place's byte becomes the top of one.
  SHARDRAND_HOST_DEVICE static BlockAndPlace choose(const Block& block, std::uint32_t place) {
    const std::uint64_t half = place < 8 ? join(block[1], block[0]) : join(block[3], block[2]);
    return {{{low_half(half >> place % 8 * 8) << 24}}, 0};
  }
};

}  // namespace shardrand::detail
