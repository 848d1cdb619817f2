#pragma once

#include <cstdint>

#include "shardrand/detail/evaluate/chains.hpp"
#include "shardrand/detail/evaluate/philox_batch.hpp"
#include "shardrand/detail/plan/any_sampler.hpp"

// Computes the values along chains, and hands them to a sink: memory, or a user's function.
// A sink takes vectors of `Sink::width` values, whose elements lie `step` addresses apart:
//
//   put_some(address, step, values, begin, end)   takes values[begin] up to values[end]
//
// With `Sink::has_fast_paths`, the two commonest cases get code of their own, and it also has:
//
//   takes_all(address, step)                      whether put_all may be used there
//   put_all(address, values)                      takes them all, with a step of 1
//
// That is for GPUs. A CPU's vectors are wide enough to repay the general path's bookkeeping.
namespace shardrand::detail {

/// Chains are cut into segments of equal length, and each segment is one worker's.
struct Segments {
  std::uint32_t count;
  std::uint32_t iterations;  // of each

  /// About as many as are `wanted`, but at least one for each chain and at most one an iteration.
  SHARDRAND_HOST_DEVICE static Segments of(const Chains& chains, Index wanted) {
    const std::uint32_t count = chains.count();
    if (count == 0) return {0, 0};
    const std::uint32_t cuts = maximum(low_half(minimum<Index>(wanted, INT32_MAX)) / count, 1U);
    const std::uint32_t iterations = (chains.iterations - 1) / cuts + 1;
    return {count * ((chains.iterations - 1) / iterations + 1), iterations};
  }
};

template <class Sampler, class Mapping, class Sink>
class ChainLoop {
  static_assert(Mapping::places <= Sampler::places);

 public:
  static constexpr unsigned width = Sink::width;
  static_assert(width % Mapping::neighbours == 0 && (width & (width - 1)) == 0);

  /// Reads state tensors and keys, so it must run where they live.
  SHARDRAND_HOST_DEVICE ChainLoop(const Sampler& sampler, const Chains& chains, const Sink& sink)
      : sampler_(sampler),
        chains_(chains),
        sink_(sink),
        mapping_(with_slots<Mapping>(chains.plane.value() / Mapping::neighbours)),
        state_(chains.state.loaded()),
        philox_(state_.seed) {}

  /// Follows every `workers`-th segment.
  SHARDRAND_HOST_DEVICE void follow(const Segments& segments, std::uint32_t worker,
                                    std::uint32_t workers) const {
    if constexpr (Sink::has_fast_paths) {
      if (!chains_.continues()) {
        return for_each_segment(
            segments, worker, workers,
            [&](const Cursor& cursor, unsigned plane) { put_lone(cursor, plane); });
      }
    }
    for_each_segment(segments, worker, workers, [&](Cursor cursor, unsigned plane) {
      cursor.position = chains_.after(cursor.position, 0 - plane);
      follow_segment(cursor);
    });
  }

 private:
  using Value = typename Sampler::Value;
  static constexpr unsigned planes = Mapping::planes;
  static constexpr unsigned neighbours = Mapping::neighbours;
  static constexpr unsigned blocks = width / neighbours;  // of a vector
  /// Where a slot keeps its subsequence, the compiler can hoist part of Philox's first two rounds
  /// out of a loop over iterations, once it knows that the counter does not carry into its second
  /// word.
  static constexpr bool hoists = Mapping::counting_word == 2;

  /// A position along a segment.
  struct Cursor {
    RowAndColumn position;
    std::uint32_t iteration, iterations_left;
    std::uint32_t slot;       // of the vector's first block
    std::int32_t begin, end;  // the elements of each vector that are to be computed
  };

  /// Calls `visit(cursor, plane)` with the first vector of each segment, and the plane that it is
  /// in.
  template <class Visitor>
  SHARDRAND_HOST_DEVICE void for_each_segment(const Segments& segments, std::uint32_t worker,
                                              std::uint32_t workers, const Visitor& visit) const {
    SHARDRAND_KEEP_LOOP
    for (std::uint32_t number = worker; number < segments.count; number += workers) {
      std::uint32_t vector = number;
      std::uint32_t row = chains_.starts_per_row.take_from(vector);
      const std::uint32_t skipped = chains_.start_rows.take_from(row) * segments.iterations;
      const RowAndColumn start = chains_.start(row, vector, width);
      if (!touches(start) || touches(chains_.after(start, ~0U))) continue;

      std::uint32_t within = chains_.index(start);
      std::uint32_t plane = chains_.plane.take_from(within);
      const RowAndColumn position = chains_.after(start, skipped * planes);
      std::int32_t begin = 0;
      std::int32_t end = width;
      if (planes > 1)
        end = static_cast<std::int32_t>(minimum(mapping_.plane_size() - within, +width));
      SHARDRAND_KEEP_LOOP
      for (;;) {
        visit(Cursor{position, plane / planes + skipped, segments.iterations, within / neighbours,
                     begin, end},
              plane % planes);
        if (end == width) break;
        // The vector runs off the end of its plane. The rest of it lies at the start of the next.
        ++plane;
        within -= mapping_.plane_size();
        begin = end;
        end = width;
      }
    }
  }

  /// A chain of one vector, without the bookkeeping that longer ones need.
  SHARDRAND_HOST_DEVICE void put_lone(const Cursor& cursor, unsigned plane) const {
    Value values[1][width];
    SHARDRAND_UNROLL
    for (unsigned block = 0; block < blocks; ++block) {
      const Block words = philox_(counter(cursor, 0, block));
      if constexpr (planes == 1) {
        deal(words, block, values);
      } else if constexpr (neighbours > 1) {
        deal(words_from<Sampler>(words, plane * neighbours), block, values);
      } else {
        values[0][block] = value_at(sampler_, words, plane);
      }
    }
    put_some(cursor, 0, values[0]);
  }

  /// The cursor's position is that of its iteration's first plane.
  SHARDRAND_HOST_DEVICE void follow_segment(Cursor& cursor) const {
    SHARDRAND_KEEP_LOOP
    while (cursor.iterations_left > 0) {
      if constexpr (Sink::has_fast_paths) {
        if (put_whole_iterations(cursor)) continue;
      }
      if (!put_partial_iteration(cursor)) return;
    }
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool touches(RowAndColumn position) const {
    return chains_.touches(position, width);
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool holds(RowAndColumn position) const {
    return chains_.holds(position, width);
  }

  SHARDRAND_HOST_DEVICE void advance(Cursor& cursor, std::uint32_t iterations) const {
    cursor.position = chains_.after(cursor.position, iterations * planes);
    cursor.iteration += iterations;
    cursor.iterations_left -= iterations;
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Block counter(const Cursor& cursor,
                                                    std::uint32_t iterations_on,
                                                    unsigned block) const {
    return mapping_.counter(state_.offset,
                            chains_.first_iteration + cursor.iteration + iterations_on,
                            cursor.slot + block);
  }

  /// How many iterations from the cursor on have all their vectors wholly in the rectangle, and
  /// share the second word of their counters.
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t count_whole_iterations(
      const Cursor& cursor) const {
    if (!holds(chains_.after(cursor.position, planes - 1)) || !holds(cursor.position) ||
        cursor.end - cursor.begin < int{width}) {
      return 0;
    }
    std::uint32_t count = cursor.iterations_left;
    SHARDRAND_KEEP_LOOP
    while (!holds(chains_.after(cursor.position, count * planes - 1)) ||
           (hoists && counter(cursor, count - 1, 0)[1] != counter(cursor, 0, 0)[1])) {
      --count;
    }
    return count;
  }

  /// The main loop. False if it cannot serve the cursor's iteration.
  SHARDRAND_HOST_DEVICE bool put_whole_iterations(Cursor& cursor) const {
    const std::uint32_t count = count_whole_iterations(cursor);
    if (count == 0) return false;
    std::int64_t address = chains_.first_address + chains_.distance(cursor.position);
    const std::int64_t plane_step = chains_.distance(chains_.plane_step);
    if (!sink_.takes_all(address, chains_.column_step) ||
        !sink_.takes_all(address + plane_step, chains_.column_step)) {
      return false;
    }
    SHARDRAND_KEEP_LOOP
    for (std::uint32_t turn = 0; turn < count; ++turn) {
      Value values[planes][width];
      SHARDRAND_UNROLL
      for (unsigned block = 0; block < blocks; ++block) {
        Block next = counter(cursor, turn, block);
        if (hoists) next.words[1] = counter(cursor, 0, 0)[1];
        deal(philox_(next), block, values);
      }
      SHARDRAND_UNROLL
      for (unsigned plane = 0; plane < planes; ++plane, address += plane_step) {
        sink_.put_all(address, values[plane]);
      }
    }
    advance(cursor, count);
    return true;
  }

  /// Any other iteration. It runs the sampler only for the planes that need it. False if none does,
  /// which is where the chain ends.
  SHARDRAND_HOST_DEVICE bool put_partial_iteration(Cursor& cursor) const {
    unsigned needed = 0;  // a bit for each plane
    SHARDRAND_UNROLL
    for (unsigned plane = 0; plane < planes; ++plane) {
      if (touches(chains_.after(cursor.position, plane))) needed |= 1U << plane;
    }
    if (needed == 0) return false;

    const PhiloxBatch<blocks> batch(philox_,
                                    [&](unsigned block) { return counter(cursor, 0, block); });
    constexpr unsigned together = minimum(planes, maximum(Sampler::values / neighbours, 1U));
    SHARDRAND_KEEP_LOOP
    for (unsigned plane = 0; needed != 0; plane += together, needed >>= together) {
      if (needed % (1U << together) == 0) continue;
      Value values[together][width];
      SHARDRAND_UNROLL
      for (unsigned block = 0; block < blocks; ++block) {
        deal(batch.template words_for<Sampler>(block, planes > together ? plane * neighbours : 0),
             block, values);
      }
      SHARDRAND_UNROLL
      for (unsigned i = 0; i < together; ++i) {
        if ((needed >> i & 1) != 0) put_some(cursor, plane + i, values[i]);
      }
    }
    advance(cursor, 1);
    return true;
  }

  /// Samples the first places of a vector's block, and deals them to as many planes as are given.
  template <unsigned Planes>
  SHARDRAND_HOST_DEVICE void deal(const Block& words, unsigned block,
                                  Value (&values)[Planes][width]) const {
    const auto value = [&](unsigned place) -> Value& {
      return values[place / neighbours][block * neighbours + place % neighbours];
    };
    SHARDRAND_UNROLL_FOUR
    for (unsigned place = 0; place < Planes * neighbours; place += Sampler::values) {
      const auto result = sampler_(&words.words[place / Sampler::values * Sampler::words]);
      if constexpr (Sampler::values == 1) {
        value(place) = result;
      } else {
        value(place) = result.first;
        value(place + 1) = result.second;
      }
    }
  }

  SHARDRAND_HOST_DEVICE void put_some(const Cursor& cursor, unsigned plane,
                                      const Value (&values)[width]) const {
    const RowAndColumn position = chains_.after(cursor.position, plane);
    const auto columns_left = static_cast<std::int32_t>(chains_.columns) - position.column;
    sink_.put_some(chains_.first_address + chains_.distance(position), chains_.column_step, values,
                   maximum(cursor.begin, -position.column), minimum(cursor.end, columns_left));
  }

  const Sampler sampler_;
  const Chains chains_;
  const Sink sink_;
  const Mapping mapping_;
  const PhiloxState state_;
  const SeededPhilox<Sink::has_fast_paths> philox_;
};

}  // namespace shardrand::detail
