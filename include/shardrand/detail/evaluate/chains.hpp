#pragma once

#include <cstdint>
#include <tuple>

#include "shardrand/detail/base/divisor.hpp"
#include "shardrand/detail/evaluate/rectangles.hpp"

// A vector is a few neighbouring elements of a rectangle's row. The indices one plane further on
// use the same slots, and the next place of the same blocks, or else the next iteration. If those
// indices are in the rectangle too, they are a fixed plane step away: so many rows down, and so
// many columns across. A chain is a vector with all those that plane steps lead to:
//
//     A B C . . . . .
//     . . . . . . . .
//     D E F A B C . .
//     . . . . . . . .
//     G H I D E F A B
//
// Whoever follows a chain computes each of its blocks once, and never divides. A whole tensor has
// one row, and plane steps along it. Where the row length divides the plane, plane steps go
// straight down. Chains start along the top of the rectangle, and along the side that plane steps
// move away from.
//
// Where a plane step leaves the rectangle, a chain is a lone vector, and needs a block for each
// value. But in a wide rectangle, further steps soon come round into it again. Its chains wrap:
// there is one for each vector of a plane, and it passes over the vectors that lie outside.
namespace shardrand::detail {

enum class Edge : std::uint8_t { top, side };

/// A vector's row and first column. Either may lie outside the rectangle.
struct RowAndColumn {
  std::int32_t row, column;
};

/// The chains that start along one edge of a rectangle.
struct Chains {
  /// Fewer planes have too little to share, so their chains never wrap.
  static constexpr unsigned wrapping_planes = 4;

  PhiloxState state;
  Index first_iteration = 0;
  std::int64_t first_address = 0;
  std::int32_t row_step = 0, column_step = 0;
  std::uint32_t first_index = 0, rows = 0, columns = 0, pitch = 0;
  Divisor plane;                            // its size
  std::uint8_t lead = 0, lead_per_row = 0;  // how far a row's first vector starts before the row
  bool wraps = false;
  RowAndColumn plane_step{};
  RowAndColumn first_start{};  // before its lead is taken off
  Divisor starts_per_row, start_rows;
  std::uint32_t iterations = 0;  // that the longest chain visits, or 0 if there is no chain

  Chains() = default;

  /// `width` is a power of two, and holds whole sets of the mapping's neighbours. With `aligns`,
  /// vectors start a multiple of it away from `aligned_address`, where that wastes no values.
  /// Otherwise they start at an index that it divides.
  Chains(const Rectangle& rectangle, Edge edge, std::uint32_t width, bool aligns = false,
         std::int64_t aligned_address = 0)
      : state(rectangle.state),
        first_iteration(rectangle.first_iteration -
                        1),  // a lead can reach back into the iteration before
        first_address(rectangle.address),
        row_step(rectangle.row_step),
        column_step(rectangle.column_step),
        first_index(rectangle.first + rectangle.mapping.iteration_size()),
        rows(rectangle.rows),
        columns(rectangle.width),
        pitch(rectangle.pitch),
        plane(rectangle.mapping.slots() * rectangle.mapping.neighbours()) {
    aligns = aligns && rectangle.mapping.neighbours() == 1 && column_step == 1;
    lead = within(width, aligns ? first_address - aligned_address : first_index);
    if (rows > 1) lead_per_row = within(width, aligns ? row_step : std::int64_t{pitch});
    wraps = should_wrap(width, rectangle.mapping.planes());
    if (!wraps) {
      choose_plane_step(width);
      choose_starts(edge, width, rectangle.mapping.planes());
    } else if (edge == Edge::top) {
      choose_wrapping_chains(width);
    }
  }

  /// The one that these were made from, given its kind of mapping.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Rectangle rectangle(const AnyMapping& kind) const {
    const AnyMapping mapping = kind.with_slots(plane.value() / kind.neighbours());
    return {state,
            mapping,
            first_iteration + 1,
            first_index - mapping.iteration_size(),
            rows,
            columns,
            pitch,
            first_address,
            row_step,
            column_step};
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t count() const {
    return iterations == 0 ? 0 : starts_per_row.value() * start_rows.value();
  }

  /// False where every plane step leaves the rectangle.
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool continues() const {
    return static_cast<std::uint32_t>(plane_step.row) < rows;
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE RowAndColumn start(std::uint32_t row, std::uint32_t vector,
                                                         std::uint32_t width) const {
    row += static_cast<std::uint32_t>(first_start.row);
    const std::uint32_t column = vector * width - within(width, lead + row * lead_per_row);
    return {static_cast<std::int32_t>(row), first_start.column + static_cast<std::int32_t>(column)};
  }

  /// A negative `count`, as an unsigned number, goes back.
  [[nodiscard]] SHARDRAND_HOST_DEVICE RowAndColumn after(RowAndColumn position,
                                                         std::uint32_t count) const {
    const auto along = [count](std::int32_t from, std::int32_t step) {
      return static_cast<std::int32_t>(static_cast<std::uint32_t>(from) +
                                       count * static_cast<std::uint32_t>(step));
    };
    return {along(position.row, plane_step.row), along(position.column, plane_step.column)};
  }

  /// The same indices, counted from a row that is further down.
  [[nodiscard]] SHARDRAND_HOST_DEVICE RowAndColumn down_by(RowAndColumn position,
                                                           std::int32_t count) const {
    return {position.row + count, position.column - count * static_cast<std::int32_t>(pitch)};
  }

  /// Whether the vector ends in a later row.
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool is_past_row(RowAndColumn position,
                                                       std::uint32_t width) const {
    return static_cast<std::uint32_t>(position.column) + (width - 1) >= pitch;
  }

  /// The same vector, in the row where it ends. It may be up to three rows' length to the left.
  [[nodiscard]] SHARDRAND_HOST_DEVICE RowAndColumn wrapped(RowAndColumn position,
                                                           std::uint32_t width) const {
    const std::uint32_t end = static_cast<std::uint32_t>(position.column) + (width - 1);
    return down_by(position, static_cast<std::int32_t>((end + 3 * pitch) / pitch) - 3);
  }

  /// Whether any of the vector lies in the rectangle.
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool touches(RowAndColumn position,
                                                   std::uint32_t width) const {
    return static_cast<std::uint32_t>(position.row) < rows &&
           static_cast<std::uint32_t>(position.column) + (width - 1) < columns + (width - 1);
  }
  /// Whether all of it does.
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool holds(RowAndColumn position, std::uint32_t width) const {
    return static_cast<std::uint32_t>(position.row) < rows &&
           static_cast<std::uint32_t>(position.column) < columns - minimum(columns, width - 1);
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t index(RowAndColumn position) const {
    return first_index + static_cast<std::uint32_t>(position.row) * pitch +
           static_cast<std::uint32_t>(position.column);
  }
  /// The distance from the first address, or the distance that a plane step covers.
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::int64_t distance(RowAndColumn position) const {
    return product(position.row, row_step) + product(position.column, column_step);
  }

  /// Whether these chains would serve the other's rectangle, given its offset, columns and lead.
  [[nodiscard]] bool cover(const Chains& other, std::uint32_t planes) const {
    const auto common = [](const Chains& c) {
      return std::tuple(c.state.seed, c.state.seed_tensor, c.state.offset_tensor, c.first_iteration,
                        c.first_address, c.column_step, c.rows, c.continues());
    };
    const auto starts_stream = [planes](const Chains& c) {
      return c.first_iteration + 1 == 0 && c.first_index == planes * c.plane.value();
    };
    const bool same_blocks = plane.value() == other.plane.value()
                                 ? first_index == other.first_index
                                 : starts_stream(*this) && starts_stream(other) &&
                                       other.columns <= minimum(plane.value(), other.plane.value());
    return rows == 1 && common(*this) == common(other) && same_blocks && other.columns <= columns &&
           other.columns + other.lead <= columns + lead;
  }

 private:
  SHARDRAND_HOST_DEVICE static std::uint8_t within(std::uint32_t width, std::int64_t elements) {
    return static_cast<std::uint8_t>(static_cast<Index>(elements) & (width - 1));
  }

  SHARDRAND_HOST_DEVICE static std::int64_t product(std::int32_t a, std::int32_t b) {
#ifdef __CUDA_ARCH__
    std::int64_t wide;  // In a loop, nvcc would widen the factors first, and multiply thrice.
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(wide) : "r"(a), "r"(b));
    return wide;
#else
    return std::int64_t{a} * b;
#endif
  }

  [[nodiscard]] bool should_wrap(std::uint32_t width, std::uint32_t planes) const {
    // No vector may touch two rows, and steps must lead from one vector to another.
    const bool can = planes == wrapping_planes && pitch >= columns + width &&
                     pitch <= plane.value() && lead_per_row == within(width, pitch) &&
                     within(width, plane.value()) == 0;
    if (!can || Index{rows} * pitch < Index{planes} * plane.value()) return false;
    // An iteration must have a vector on average, and straight chains be too short for main loops.
    const std::uint32_t across = plane.value() % pitch;
    return planes * columns >= pitch && 2 * planes * minimum(across, pitch - across) > columns;
  }

  void choose_wrapping_chains(std::uint32_t width) {
    plane_step = {static_cast<std::int32_t>(plane.value() / pitch),
                  static_cast<std::int32_t>(plane.value() % pitch)};
    starts_per_row = Divisor(plane.value() / width);
    iterations = iterations_for(rows * pitch / plane.value(), wrapping_planes);
  }

  static std::uint32_t iterations_for(std::uint32_t steps, std::uint32_t planes) {
    return 1 + (steps + planes - 1) / planes;
  }

  void choose_plane_step(std::uint32_t width) {
    const std::uint32_t down = rows == 1 ? 0 : (plane.value() + pitch / 2) / pitch;
    const auto across = static_cast<std::int32_t>(plane.value() - down * pitch);
    // A plane step must lead from one row's vectors to another's.
    const bool lands = down < rows && magnitude(across) < columns &&
                       within(width, std::int64_t{down} * lead_per_row + across) == 0;
    plane_step = lands ? RowAndColumn{static_cast<std::int32_t>(down), across}
                       : RowAndColumn{static_cast<std::int32_t>(rows), 0};
  }

  // The rectangle may hold a few vectors too many: those that a plane step leads to, or that lie
  // outside.
  void choose_starts(Edge edge, std::uint32_t width, std::uint32_t planes) {
    const auto down = static_cast<std::uint32_t>(plane_step.row);
    const auto across = low_half(magnitude(plane_step.column));
    const std::uint32_t longest_row = columns + (lead_per_row == 0 ? lead : width - 1);
    const bool on_left = edge == Edge::side && plane_step.column >= 0;
    const bool on_right = edge == Edge::side && plane_step.column < 0;
    const std::uint32_t first_vector = on_right ? (columns - across) / width : 0;
    const std::uint32_t end_vector = ((on_left ? across : longest_row) + width - 1) / width;
    const std::uint32_t row_count = edge == Edge::top ? down : rows - down;
    if (row_count == 0 || end_vector == first_vector) return;

    first_start = {edge == Edge::top ? 0 : plane_step.row,
                   static_cast<std::int32_t>(first_vector * width)};
    starts_per_row = Divisor(end_vector - first_vector);
    start_rows = Divisor(row_count);
    const std::uint32_t most_steps = minimum(down > 0 ? (rows - 1) / down : UINT32_MAX,
                                             across > 0 ? (longest_row - 1) / across : UINT32_MAX);
    iterations = iterations_for(most_steps, planes);
  }
};

/// Lists the chains of a layout that is not empty, an edge at a time.
class ChainCutter {
 public:
  [[nodiscard]] bool done() const { return rectangles_.done(); }

  /// Every call takes the same arguments. `options` are those of `Chains`, from the width on.
  template <class... Options>
  Chains next(const IndexLayout& layout, const Sections& sections, Options... options) {
    RectangleCutter moved = rectangles_;
    const Chains chains(moved.next(layout, sections), edge_, options...);
    edge_ = edge_ == Edge::top && chains.plane_step.column != 0 ? Edge::side : Edge::top;
    if (edge_ == Edge::top) rectangles_ = moved;
    return chains;
  }

 private:
  RectangleCutter rectangles_;
  Edge edge_ = Edge::top;
};

}  // namespace shardrand::detail
