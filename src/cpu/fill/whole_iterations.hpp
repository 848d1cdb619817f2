#pragma once

#include <cstdint>
#include <optional>

#include "cpu/fill/job.hpp"

namespace shardrand::detail {

/// Consecutive iterations of a planar section, of which the view holds every index, or every n-th,
/// in order. They are written a few threads at a time, through all the iterations, so that those
/// share Philox's first two rounds.
struct WholeIterations {
  PhiloxState state;  // loaded
  Index first_block;  // whose low word does not carry within these iterations
  Index iterations;
  std::uint32_t planes;  // of each iteration
  ThreadRange threads;   // of each plane
  Index begin;           // the number of its first element, which is also its address
  Pair<Index> indices;   // where its first iteration starts, and its last ends

  /// The first that starts at the layout's element `from` or later. It looks no further than the
  /// layout's elements stay evenly spaced.
  static std::optional<WholeIterations> find(const Job& job, Index from);

  [[nodiscard]] Index end() const { return begin + iterations * planes * threads.count; }

  /// Tasks may run in any order.
  [[nodiscard]] Index tasks() const;
  void write(const Job& job, Index task) const;

 private:
  void write_column(const Job& job, std::uint32_t first) const;
  void write_threads(const Job& job, std::uint32_t first, std::uint32_t count, Stores stores) const;
};

}  // namespace shardrand::detail
