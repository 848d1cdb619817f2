#pragma once

#include <cstddef>
#include <cstdint>

#include "shardrand/detail/plan/any_sampler.hpp"
#include "shardrand/detail/plan/sections.hpp"

// The SIMD passes over one tile of slots: Philox, sampler, interleave, convert. Separate passes
// keep each loop in registers and are compiled once each, not once per combination.
namespace shardrand::detail {

/// Small enough that every pass stays in the L1 cache.
inline constexpr std::uint32_t tile_slots = 512;

/// One word of each of a tile's blocks.
using WordArray = std::uint32_t[tile_slots];

struct Words {
  alignas(64) WordArray by_word[4];
};

struct Tile {
  Index iteration;
  std::uint32_t first_slot;
  std::uint32_t slots;  // a multiple of the kernels' `batch`
};

/// Where a tile's elements will go, for the planes that are written directly.
struct Destinations {
  std::byte* planes[4];
  std::size_t bytes_per_slot;
};

/// Evenly spaced threads of the GPU whose stream is drawn.
struct ThreadRange {
  std::uint32_t first, step;
  std::uint32_t count;  // a multiple of the kernels' `batch`
};

/// The work of Philox's first two rounds on some threads' counters. Only the low word of the block
/// number is left out, so one such result serves every iteration until that word carries.
struct FirstTwoRounds {
  static constexpr std::uint32_t slots = 4 * tile_slots;

  alignas(64) std::uint32_t by_word[3][slots];
  std::uint64_t seed;
};

/// Slots of their first two rounds, and the low word of their block number.
struct Resumption {
  const FirstTwoRounds& head;
  std::uint32_t first_slot;
  std::uint32_t slots;  // a multiple of the kernels' `batch`
  std::uint32_t block;
};

/// Neighbouring columns of one iteration of FlashAttention's stream.
struct FlashColumns {
  static constexpr std::uint32_t most = 1024;

  PhiloxState state;  // loaded
  Index iteration;
  std::uint32_t first, count;  // multiples of `FlashMapping::columns`
};

/// `bypassing` the cache needs addresses that are multiples of 64, and a fence afterwards.
enum class Stores : bool { cached, bypassing };

struct Kernels {
  /// The section's state is loaded. Computes at least the words whose bits are set in `needed`.
  /// Memory would stand idle meanwhile, so this pass also prefetches the destinations.
  void (*philox)(const Section& section, const Tile& tile, unsigned needed,
                 const Destinations& destinations, Words& out);
  /// `words` holds the first three words of each slot's counter. The fourth is 0.
  void (*philox_of_counters)(std::uint64_t seed, std::uint32_t slots, Words& words);
  /// `words` holds the first two words of each slot's counter, then its seed. The others are 0.
  void (*philox_of_keys)(std::uint32_t slots, const Destinations& destinations, Words& words);
  /// For threads whose block numbers have this high word.
  void (*start_philox)(std::uint64_t seed, std::uint32_t high_block, const ThreadRange& threads,
                       FirstTwoRounds& head);
  /// At most a tile. It prefetches as `philox` does.
  void (*resume_philox)(const Resumption& from, const Destinations& destinations, Words& out);
  /// `resume_philox` and `sample` together, for any number of tiles. Null unless that pays.
  void (*resume_and_sample)(const Kernels& kernels, const Resumption& from,
                            const AnySampler& sampler, const Destinations& destinations,
                            Stores stores);
  /// Writes one value per slot for each place whose array is not null.
  void (*sample)(const AnySampler& sampler, const Words& words, std::uint32_t slots,
                 void* const* places, Stores stores);
  /// Makes the values at 2 or 4 places neighbours.
  void (*interleave)(void* const* places, std::uint32_t place_count, std::uint32_t slots,
                     void* out);
  /// Rounds values to elements. Null where they are the same bits.
  void (*convert)(const void* values, std::size_t count, void* out);
  /// Writes the iteration's rows, one after another.
  void (*flash_mask)(const AnySampler& sampler, const FlashColumns& columns, std::byte* out);

  std::uint32_t batch;  // slots per iteration
  std::uint32_t value_size;
  unsigned words_of_place[4];  // one bit per word
};

/// For the best instruction set that this machine has.
Kernels select_kernels(const AnySampler& sampler);

// These parts of `select_kernels` have files of their own, so that they compile side by side.
void add_philox_kernels(const AnySampler& sampler, Kernels& kernels);
void add_float64_kernels(const AnySampler& sampler, Kernels& kernels);

}  // namespace shardrand::detail
