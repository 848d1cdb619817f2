#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/fill/tile_memory.hpp"

namespace shardrand::detail {

/// Writes the elements that a layout owns in part of one iteration, computing each block that it
/// needs once, however many of the block's places are owned. One cursor follows each plane.
class IterationWriter {
 public:
  IterationWriter(const Job& job, const Section& section, Index iteration);

  void write(std::uint32_t first_slot, std::uint32_t end_slot);

 private:
  struct Plane {
    Cursor cursor;
    Index begin;  // the index at slot 0
    Index end;    // of what is to be written
    [[nodiscard]] bool done() const { return cursor.index() >= end; }
  };

  [[nodiscard]] Tile next_tile() const;
  void write_tile(const Tile& tile);

  const Job& job_;
  const Section& section_;
  Index iteration_;
  std::uint32_t plane_count_;
  std::uint32_t slot_shift_;  // a slot covers 2^this indices of a plane
  std::int64_t step_;         // in the view, within a run
  Plane planes_[4];
  TileMemory memory_;
};

}  // namespace shardrand::detail
