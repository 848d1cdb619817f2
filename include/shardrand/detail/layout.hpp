#pragma once

#include <cstdint>

#include "shardrand/detail/integer.hpp"
#include "shardrand/philox.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/shape.hpp"

// From an element's index to a Philox counter and a lane of that block's values.
//
// A tensor is one or more launches. A launch is a series of sweeps, each covering consecutive
// indices with one block per slot. For PyTorch's distributions a slot is a GPU thread, and a sweep
// is one round of its grid-stride loop.
namespace shardrand::detail {

/// Where a launch starts: a seed and an offset, or an offset from a pair that lies in memory.
struct Origin {
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  const std::uint64_t* seed_tensor = nullptr;
  const std::uint64_t* offset_tensor = nullptr;

  /// Reads the tensors, so it must run where they live.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Origin loaded() const {
    if (seed_tensor == nullptr) return *this;
    return {*seed_tensor, *offset_tensor + offset, nullptr, nullptr};
  }
};

enum class Order : std::uint8_t {
  planar,  ///< A block's lanes lie a whole grid apart: PyTorch's distributions.
  packed,  ///< A thread's lanes are neighbours: vectorised dropout.
  keyed,   ///< Lanes are neighbours, and blocks count up in one subsequence: stateless keys.
};

struct Position {
  Index sweep;
  std::uint32_t slot, lane;
};

struct Launch {
  Origin origin;
  Index begin, end;
  std::uint32_t slots, lanes;
  std::uint32_t doubled;  // 1 where each thread takes two blocks a sweep, in neighbouring slots
  Order order;

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index sweep_size() const { return Index{slots} * lanes; }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Position position(Index index) const {
    const Index sweep = (index - begin) / sweep_size();
    const auto within = static_cast<std::uint32_t>(index - begin - sweep * sweep_size());
    if (order == Order::planar) return {sweep, within % slots, within / slots};
    return {sweep, within / lanes, within % lanes};
  }

  /// The inverse of `position`. The last sweep's indices may lie past `end`.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index index(const Position& at) const {
    return begin + at.sweep * sweep_size() +
           (order == Order::planar ? at.lane * slots + at.slot : at.slot * lanes + at.lane);
  }

  /// Needs a loaded origin. A key's offset counts blocks, and wraps without a carry.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Block counter(Index sweep, std::uint32_t slot) const {
    if (order == Order::keyed) return detail::counter(0, origin.offset + sweep * slots + slot);
    return detail::counter(slot >> doubled,
                           origin.offset / 4 + (sweep << doubled) + (slot & doubled));
  }
};

/// How PyTorch cuts a tensor that 32-bit offsets cannot address. Halving always picks the outermost
/// dim, so the tensor falls into equal slabs of `rows` rows, and each slab is halved until no piece
/// has more than `max_rows`. A tensor that fits is one slab of one row.
struct Split {
  Index rows = 1, row_size = 0, max_rows = 1;
};

/// An array of keys, each filling one slab, and repeated along the dims marked as broadcast.
struct KeyGrid {
  const std::uint64_t* fields = nullptr;  // seed, offset, seed, offset...
  Shape slabs;
  std::uint32_t broadcast = 0;  // one bit per dim

  [[nodiscard]] SHARDRAND_HOST_DEVICE Origin origin(Index slab) const {
    Index key = 0;
    Index stride = 1;
    for (int dim = slabs.size() - 1; dim >= 0; --dim) {
      const auto size = static_cast<Index>(slabs[dim]);
      if ((broadcast >> dim & 1) == 0) {
        key += slab % size * stride;
        stride *= size;
      }
      slab /= size;
    }
    return {0, 0, fields + 2 * key, fields + 2 * key + 1};
  }
};

/// The words that an element is made from.
struct Source {
  Block block;
  std::uint32_t lane;
};

struct Layout {
  Origin origin;  // of the first launch
  Order order = Order::planar;
  std::uint32_t wave = 0;           // the most threads in a launch
  std::uint32_t lanes = 4;          // of each block, that are used
  std::uint32_t counted_lanes = 4;  // that PyTorch believes are used when it reserves offsets
  std::uint32_t doubled = 0;
  Split split;
  KeyGrid keys;

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t threads(Index size) const {
    if (size >= wave) return wave;
    return static_cast<std::uint32_t>(ceil_div(size, threads_per_block) * threads_per_block);
  }

  /// The words that one launch over `size` elements reserves.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index increment(Index size) const {
    return size == 0 ? 0 : 4 * ceil_div(size, Index{threads(size)} * counted_lanes);
  }

  /// The words that all launches over `rows` rows reserve. After any number of halvings the pieces
  /// have two sizes that differ by one, so this needs no recursion.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index increment_of_rows(Index rows) const {
    unsigned halvings = 0;
    while (rows >> halvings > split.max_rows) ++halvings;
    const Index smaller = rows >> halvings;
    const Index larger = smaller + 1;
    const Index larger_count = rows - (smaller << halvings);
    const Index larger_cost = larger <= split.max_rows
                                  ? increment(larger * split.row_size)
                                  : increment(larger / 2 * split.row_size) +
                                        increment((larger - larger / 2) * split.row_size);
    return ((Index{1} << halvings) - larger_count) * increment(smaller * split.row_size) +
           larger_count * larger_cost;
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Launch launch_at(Index index) const {
    Index rows = split.rows;
    const Index slab = index / (rows * split.row_size);
    Index begin = slab * rows * split.row_size;
    Origin start = origin;
    if (keys.fields != nullptr) {
      start = keys.origin(slab);
    } else if (slab > 0) {
      start.offset += slab * increment_of_rows(rows);
    }
    while (rows > split.max_rows) {
      const Index first_half = rows / 2;
      if (index - begin < first_half * split.row_size) {
        rows = first_half;
      } else {
        begin += first_half * split.row_size;
        start.offset += increment_of_rows(first_half);
        rows -= first_half;
      }
    }
    const Index size = rows * split.row_size;
    return {start, begin, begin + size, threads(size) << doubled, lanes, doubled, order};
  }

  /// Reads state tensors and keys, so it must run where they live.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Source source(Index index) const {
    Launch launch = launch_at(index);
    launch.origin = launch.origin.loaded();
    const Position at = launch.position(index);
    return {philox(launch.origin.seed, launch.counter(at.sweep, at.slot)), at.lane};
  }
};

}  // namespace shardrand::detail
