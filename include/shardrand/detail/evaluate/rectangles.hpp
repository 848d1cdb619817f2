#pragma once

#include <cstdint>

#include "shardrand/detail/index/index_layout.hpp"
#include "shardrand/detail/plan/sections.hpp"

namespace shardrand::detail {

/// A rectangle of elements within one section. Along a row the indices are consecutive.
struct Rectangle {
  /// From its first index to its last. This keeps the arithmetic within a rectangle to 32 bits.
  static constexpr Index max_span = Index{1} << 30;

  PhiloxState state;
  AnyMapping mapping;
  Index first_iteration;
  std::uint32_t first;  // index, from the start of that iteration
  std::uint32_t rows, width;
  std::uint32_t pitch;  // indices from one row to the next
  std::int64_t address;
  std::int32_t row_step, column_step;
};

/// Cuts a layout that is not empty into rectangles. Its last axis gives their columns, and the
/// longest of the others their rows. A box is one rectangle, unless it lies in several sections.
class RectangleCutter {
 public:
  /// Every call takes the same layout and sections.
  Rectangle next(const IndexLayout& layout, const Sections& sections) {
    const Selection& axes = layout.axes();
    const int last = layout.last();
    const int row_axis = layout.longest_outer_axis();
    Index index = layout.base() + axes.coordinate(last, column_) + cut_;
    std::int64_t address = static_cast<std::int64_t>(column_ + cut_) * layout.step(last);
    Index outer = layer_;
    Index layers = 1;
    for (int axis = last - 1; axis >= 0; --axis) {
      Index position = row_;
      if (axis != row_axis) {
        position = outer % axes.axes[axis].count;
        outer /= axes.axes[axis].count;
        layers *= axes.axes[axis].count;
      }
      index += axes.coordinate(axis, position) * axes.axes[axis].stride;
      address += static_cast<std::int64_t>(position) * layout.step(axis);
    }

    const Section section = sections.at(index);
    const Index room = minimum(section.end - index, Rectangle::max_span);
    const Index run = axes.run(last, column_);
    const Index width = is_short(layout.step(last)) ? minimum(run - cut_, room) : 1;
    Index rows = 1;
    Index pitch = width;
    if (width == run && row_axis >= 0 && is_short(layout.step(row_axis))) {
      pitch = axes.axes[row_axis].stride;
      rows = minimum(axes.run(row_axis, row_), (room - width) / pitch + 1);
    }
    const Index iteration = section.iteration_of(index);
    const Rectangle rectangle{section.state,
                              section.mapping,
                              iteration,
                              low_half(index - section.start_of(iteration)),
                              low_half(rows),
                              low_half(width),
                              low_half(rows > 1 ? pitch : width),
                              address,
                              static_cast<std::int32_t>(rows > 1 ? layout.step(row_axis) : 0),
                              static_cast<std::int32_t>(width > 1 ? layout.step(last) : 1)};

    if (!carries(cut_, width, run)) return rectangle;
    if (!carries(row_, rows, row_axis >= 0 ? axes.axes[row_axis].count : 1)) return rectangle;
    done_ = carries(column_, run, axes.axes[last].count) && carries(layer_, 1, layers);
    return rectangle;
  }

  [[nodiscard]] bool done() const { return done_; }

 private:
  static bool is_short(std::int64_t step) { return magnitude(step) <= INT32_MAX; }

  static bool carries(Index& digit, Index step, Index end) {
    digit = digit + step < end ? digit + step : 0;
    return digit == 0;
  }

  // The digits of a counter, from the fastest.
  Index cut_ = 0;  // how much of a row that crosses sections has been cut
  Index row_ = 0;
  Index column_ = 0;  // where the present run of columns starts
  Index layer_ = 0;   // counts the positions of all other axes
  bool done_ = false;
};

/// What it takes to know whether a layout's rectangles are worth setting up.
struct RectangleCount {
  /// It is 0 if there are many, and they have under `smallest` elements on average.
  Index count = 0;
  std::uint32_t widest = 0;

  RectangleCount(const IndexLayout& layout, const Sections& sections, Index smallest) {
    constexpr Index few = 16;
    RectangleCutter cutter;
    while (layout.size() > 0 && !cutter.done()) {
      widest = maximum(widest, cutter.next(layout, sections).width);
      if (++count <= few + layout.size() / smallest) continue;
      count = 0;
      break;
    }
  }

  /// Whether rows are long enough that vectors of this width beat single elements.
  [[nodiscard]] bool fill_vectors_of(unsigned width) const {
    return count > 0 && widest >= width / 4;
  }
};

}  // namespace shardrand::detail
