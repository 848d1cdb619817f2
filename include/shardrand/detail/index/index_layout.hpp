#pragma once

#include <cstdint>

#include "shardrand/detail/index/memory_order.hpp"
#include "shardrand/detail/index/selection.hpp"

namespace shardrand::detail {

/// Pairs each index of a selection with an address in each of some views, in the form that back
/// ends traverse. The axes run in order of rising index, and the last one steps by one index. Two
/// axes are merged wherever the indices and all the views go on from one to the next without a gap.
/// An address counts real numbers from a view's pointer, and the first view is the output.
template <int Views>
class LayoutOfViews {
 public:
  struct Element {
    Index index;
    std::int64_t address;
  };
  /// Consecutive indices, along the last axis.
  struct Run {
    Index index, count;
    std::int64_t addresses[Views];
  };

  /// `step_of(view, dim)` gives the distance between neighbours along a dim of the selection.
  template <class StepOf>
  LayoutOfViews(const Selection& source, const StepOf& step_of) {
    for (int dim = 0; dim < source.axis_count; ++dim) size_ *= source.axes[dim].count;
    if (size_ == 0) return;

    Index strides[Selection::max_axes];
    for (int dim = 0; dim < source.axis_count; ++dim) strides[dim] = source.axes[dim].stride;
    const MemoryOrder order(strides, source.axis_count);
    int spare_axes = Selection::max_axes - 1 - source.axis_count;
    for (int depth = 0; depth < order.size(); ++depth) {
      const int dim = order[depth];
      const auto [count, start, stride] = source.axes[dim];
      const auto step = [&](int view) -> std::int64_t { return step_of(view, dim); };
      const StridedRuns* runs = source.whole_strided_runs(dim);
      if (source.run(dim, 0) == count) {
        base_ += source.coordinate(dim, 0) * stride;
        append_even(count, stride, step, 1);
      } else if (runs != nullptr && spare_axes-- > 0) {
        base_ += source.coordinate(dim, 0) * stride;
        append_even(count / runs->width, runs->period * stride, step, runs->width);
        append_even(runs->width, stride, step, 1);
      } else {
        append_strided(source, dim);
        for (int view = 0; view < Views; ++view) steps_[view][last()] = step(view);
      }
    }
    if (axes_.axis_count == 0 || axes_.axes[last()].stride != 1) {
      axes_.axes[axes_.axis_count++] = {1, 0, 1};
      for (auto& steps : steps_) steps[last()] = 1;
    }
  }

  /// `view_strides` count elements, each of which has `parts` real numbers.
  LayoutOfViews(const Selection& source, const Strides& view_strides, std::int64_t parts)
      : LayoutOfViews(source, [&](int /*view*/, int dim) {
          return dim < view_strides.size() ? view_strides[dim] * parts : 1;
        }) {}

  /// Addresses are row-major numbers.
  static LayoutOfViews row_major(const Selection& source) {
    return dense(source, [](int dim, int other) { return other > dim; });
  }
  /// Addresses are the numbers that `element` takes.
  static LayoutOfViews in_order(const Selection& source) {
    return dense(source, [&](int dim, int other) {
      return source.axes[other].stride < source.axes[dim].stride;
    });
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index size() const { return size_; }
  /// Add `base()` to the indices that these give.
  [[nodiscard]] const Selection& axes() const { return axes_; }
  [[nodiscard]] Index base() const { return base_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE int last() const { return axes_.axis_count - 1; }
  /// The distance in a view between neighbours along an axis.
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::int64_t step(int axis, int view = 0) const {
    return steps_[view][axis];
  }

  /// The longest axis other than the last, or -1 if there is none.
  [[nodiscard]] int longest_outer_axis() const {
    int longest = last() - 1;
    for (int axis = longest - 1; axis >= 0; --axis) {
      if (axes_.axes[axis].count > axes_.axes[longest].count) longest = axis;
    }
    return longest;
  }

  /// Indices rise with `number`, which is below `size()`.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Element element(Index number) const {
    const Run run = run_at(number);
    return {run.index, run.addresses[0]};
  }

  /// The run from that element on.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Run run_at(Index number) const {
    Run run{};
    Index along_last = 0;
    run.index = base_ + axes_.index_of(number, [&](int axis, Index position) {
      if (axis == last()) along_last = position;
      SHARDRAND_UNROLL
      for (int view = 0; view < Views; ++view) {
        run.addresses[view] += static_cast<std::int64_t>(position) * steps_[view][axis];
      }
    });
    run.count = axes_.run(last(), along_last);
    return run;
  }

 private:
  template <class IsInside>
  static LayoutOfViews dense(const Selection& source, const IsInside& is_inside) {
    return {source, [&](int /*view*/, int dim) {
              Index step = 1;
              for (int other = 0; other < source.axis_count; ++other) {
                if (is_inside(dim, other)) step *= source.axes[other].count;
              }
              return static_cast<std::int64_t>(step);
            }};
  }

  template <class Step>
  void append_even(Index count, Index stride, const Step& step, Index scale) {
    if (count == 1) return;
    bool merges = last() >= 0 && axes_.axes[last()].stride == count * stride;
    for (int view = 0; merges && view < Views; ++view) {
      merges = steps_[view][last()] == static_cast<std::int64_t>(count * scale) * step(view);
    }
    if (merges) {
      refine(last(), count);
    } else {
      axes_.axes[axes_.axis_count++] = {count, 0, stride};
    }
    for (int view = 0; view < Views; ++view) {
      steps_[view][last()] = static_cast<std::int64_t>(scale) * step(view);
    }
  }

  void append_strided(const Selection& source, int dim) {
    axes_.axes[axes_.axis_count++] = source.axes[dim];
    for (int i = 0; i < source.strided_count; ++i) {
      if (source.strided[i].dim != dim) continue;
      axes_.strided[axes_.strided_count] = source.strided[i];
      axes_.strided[axes_.strided_count++].dim = last();
    }
  }

  /// Makes each position of an axis `factor` positions.
  void refine(int axis, Index factor) {
    Selection::Axis& coarse = axes_.axes[axis];
    coarse = {coarse.count * factor, coarse.start * factor, coarse.stride / factor};
    for (int i = 0; i < axes_.strided_count; ++i) {
      StridedRuns& runs = axes_.strided[i];
      if (runs.dim != axis) continue;
      runs = {runs.first * factor,   runs.width * factor, runs.period * factor,
              runs.in_runs * factor, runs.tail * factor,  axis};
    }
  }

  Selection axes_;
  std::int64_t steps_[Views][Selection::max_axes] = {};
  Index base_ = 0;
  Index size_ = 1;
};

using IndexLayout = LayoutOfViews<1>;

}  // namespace shardrand::detail
