#pragma once

#include <cstdint>
#include <type_traits>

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
//   takes_all(address, step)                      whether the next two may be used there
//   load(address)                                 reads what put_all needs, before Philox runs
//   put_all(address, values, loaded)              takes them all, with a step of 1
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

/// What a sink that reads no memory loads.
struct NothingLoaded {};

/// Whether a sampler takes all the blocks of a vector at once, as `sampler(words_of, values)`.
template <class Sampler>
inline constexpr bool samples_vectors = false;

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
        return for_each_segment<true>(
            segments, worker, workers,
            [&](const Cursor& cursor, unsigned plane) { put_lone(cursor, plane); });
      }
    }
    for_each_segment<false>(segments, worker, workers, [&](Cursor cursor, unsigned plane) {
      cursor.position = chains_.after(cursor.position, 0 - plane);
      if (wraps()) cursor.position = chains_.wrapped(cursor.position, width);
      follow_segment(cursor);
    });
  }

 private:
  using Value = typename Sampler::Value;
  static constexpr unsigned planes = Mapping::planes;
  static constexpr unsigned neighbours = Mapping::neighbours;
  static constexpr unsigned blocks = width / neighbours;  // of a vector
  /// How many planes one call of the sampler gives values for.
  static constexpr unsigned together = minimum(planes, maximum(Sampler::values / neighbours, 1U));
  /// Where a slot keeps its subsequence, the compiler can hoist part of Philox's first two rounds
  /// out of a loop over iterations, once it knows that the counter does not carry into its second
  /// word.
  static constexpr bool hoists = Mapping::counting_word == 2;
  static constexpr bool can_wrap = planes == Chains::wrapping_planes;

  /// A position along a segment.
  struct Cursor {
    RowAndColumn position;
    std::uint32_t iteration, iterations_left;
    std::uint32_t slot;       // of the vector's first block
    std::int32_t begin, end;  // the elements of each vector that are to be computed
  };

  /// Calls `visit(cursor, plane)` with the first vector of each segment, and the plane that it is
  /// in. `Lone` says that every chain is one vector.
  template <bool Lone, class Visitor>
  SHARDRAND_HOST_DEVICE void for_each_segment(const Segments& segments, std::uint32_t worker,
                                              std::uint32_t workers, const Visitor& visit) const {
    SHARDRAND_KEEP_LOOP
    for (std::uint32_t number = worker; number < segments.count; number += workers) {
      std::uint32_t vector = number;
      std::uint32_t row = chains_.starts_per_row.take_from(vector);
      const std::uint32_t skipped =
          Lone ? 0 : chains_.start_rows.take_from(row) * segments.iterations;
      const RowAndColumn start = chains_.start(row, vector, width);
      const bool starts_chain = touches(start) && (Lone || !touches(chains_.after(start, ~0U)));
      if (!starts_chain && (Lone || !wraps())) continue;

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
    // Only half of each block is needed, and a branch spares Philox the last steps of the other.
    constexpr int common = philox_rounds - 2;
    constexpr unsigned half = Sampler::places / 2;
    const unsigned place = plane * neighbours;
    Block words[blocks];
    SHARDRAND_UNROLL
    for (unsigned block = 0; block < blocks; ++block) {
      words[block] = philox_.template rounds<0, common>(counter(cursor, 0, block));
    }
    const auto finish = [&](unsigned first_place) {
      SHARDRAND_UNROLL
      for (Block& block : words) {
        block =
            words_from<Sampler>(philox_.template rounds<common, philox_rounds>(block), first_place);
      }
    };
    if (planes == together || place < half) {
      finish(0);
    } else {
      finish(half);
    }
    Value values[together][width];
    deal([&](unsigned block) { return words_from<Sampler>(words[block], place % half); }, values);
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < width; ++i) {
      values[0][i] = plane % together == 0 ? values[0][i] : values[together - 1][i];
    }
    put_some(cursor, cursor.position, values[0]);
  }

  /// The cursor's position is that of its iteration's first plane.
  SHARDRAND_HOST_DEVICE void follow_segment(Cursor& cursor) const {
    SHARDRAND_KEEP_LOOP
    while (cursor.iterations_left > 0) {
      if constexpr (Sink::has_fast_paths) {
        if (!wraps() && put_whole_iterations(cursor)) continue;
      }
      if (!put_partial_iteration(cursor)) return;
    }
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool wraps() const { return can_wrap && chains_.wraps; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool touches(RowAndColumn position) const {
    return chains_.touches(position, width);
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool holds(RowAndColumn position) const {
    return chains_.holds(position, width);
  }

  SHARDRAND_HOST_DEVICE static void advance(Cursor& cursor, std::uint32_t iterations,
                                            RowAndColumn position) {
    cursor.position = position;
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
    // Memory keeps up only if a thread has several loads in flight.
    using Loaded = decltype(sink_.load(address));
    constexpr unsigned vectors = std::is_same_v<Loaded, NothingLoaded> ? planes : 4;
    SHARDRAND_KEEP_LOOP
    for (std::uint32_t turn = 0; turn < count; turn += vectors / planes) {
      const auto exists = [&](unsigned vector) {
        return vector < planes || turn + vector / planes < count;
      };
      Loaded loaded[vectors];
      SHARDRAND_UNROLL
      for (unsigned i = 0; i < vectors; ++i) {
        if (exists(i)) loaded[i] = sink_.load(address + i * plane_step);
      }
      SHARDRAND_UNROLL
      for (unsigned first = 0; first < vectors; first += planes) {
        if (!exists(first)) break;
        const PhiloxBatch<blocks> batch(philox_, [&](unsigned block) {
          Block words = counter(cursor, turn + first / planes, block);
          if (hoists) words.words[1] = counter(cursor, 0, 0)[1];
          return words;
        });
        SHARDRAND_UNROLL
        for (unsigned plane = 0; plane < planes; plane += together) {
          Value values[together][width];
          deal(batch, plane, values);
          SHARDRAND_UNROLL
          for (unsigned i = 0; i < together; ++i, address += plane_step) {
            sink_.put_all(address, values[i], loaded[first + plane + i]);
          }
        }
      }
    }
    advance(cursor, count, chains_.after(cursor.position, count * planes));
    return true;
  }

  /// Any other iteration. False if the chain ends there.
  SHARDRAND_HOST_DEVICE bool put_partial_iteration(Cursor& cursor) const {
    unsigned needed = 0;     // a bit for each plane
    unsigned rows_down = 0;  // a byte for each plane: how often the chain has wrapped by then
    RowAndColumn position = cursor.position;
    if (wraps()) {
      SHARDRAND_UNROLL
      for (unsigned plane = 0; plane < planes; ++plane) {
        if (touches(position)) needed |= 1U << plane;
        position = chains_.after(position, 1);
        if (!chains_.is_past_row(position, width)) continue;
        position = chains_.down_by(position, 1);
        rows_down += 0x01010100U << 8 * plane;
      }
    } else {
      SHARDRAND_UNROLL
      for (unsigned plane = 0; plane < planes; ++plane, position = chains_.after(position, 1)) {
        if (touches(position)) needed |= 1U << plane;
      }
    }
    if (needed != 0) put_planes(cursor, needed, rows_down);
    advance(cursor, 1, position);
    return wraps() || needed >> (planes - 1) != 0;
  }

  /// Runs the sampler only for the planes that need it.
  SHARDRAND_HOST_DEVICE void put_planes(const Cursor& cursor, unsigned needed,
                                        unsigned rows_down) const {
    const PhiloxBatch<blocks> batch(philox_,
                                    [&](unsigned block) { return counter(cursor, 0, block); });
    SHARDRAND_KEEP_LOOP
    for (unsigned first = 0; needed != 0; first += together, needed >>= together) {
      if (needed % (1U << together) == 0) continue;
      Value values[together][width];
      deal(batch, planes > together ? first : 0, values);
      SHARDRAND_UNROLL
      for (unsigned i = 0; i < together; ++i) {
        if ((needed >> i & 1) == 0) continue;
        const unsigned plane = first + i;
        const auto down = static_cast<std::int32_t>(rows_down >> 8 * plane & 3);
        put_some(cursor, chains_.down_by(chains_.after(cursor.position, plane), down), values[i]);
      }
    }
  }

  SHARDRAND_HOST_DEVICE void deal(const PhiloxBatch<blocks>& batch, unsigned plane,
                                  Value (&values)[together][width]) const {
    deal(
        [&](unsigned block) {
          return batch.template words_for<Sampler>(block, plane * neighbours);
        },
        values);
  }

  /// Samples the first places of `words_of(block)`, for each block of a vector, and deals them to
  /// their planes.
  template <class WordsOf>
  SHARDRAND_HOST_DEVICE void deal(const WordsOf& words_of, Value (&values)[together][width]) const {
    if constexpr (samples_vectors<Sampler>) {
      sampler_(words_of, values);
    } else {
      SHARDRAND_UNROLL
      for (unsigned block = 0; block < blocks; ++block) deal_block(words_of(block), block, values);
    }
  }

  SHARDRAND_HOST_DEVICE void deal_block(const Block& words, unsigned block,
                                        Value (&values)[together][width]) const {
    const auto value = [&](unsigned place) -> Value& {
      return values[place / neighbours][block * neighbours + place % neighbours];
    };
    SHARDRAND_UNROLL_FOUR
    for (unsigned place = 0; place < together * neighbours; place += Sampler::values) {
      const auto result = sampler_(&words.words[place / Sampler::values * Sampler::words]);
      if constexpr (Sampler::values == 1) {
        value(place) = result;
      } else {
        value(place) = result.first;
        value(place + 1) = result.second;
      }
    }
  }

  SHARDRAND_HOST_DEVICE void put_some(const Cursor& cursor, RowAndColumn position,
                                      const Value (&values)[width]) const {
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
