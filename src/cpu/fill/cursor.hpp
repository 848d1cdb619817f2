#pragma once

#include <cstdint>

#include "shardrand/detail/index/index_layout.hpp"

namespace shardrand::detail {

/// Steps through a layout in order of rising index, one run of consecutive indices at a time.
class Cursor {
 public:
  static constexpr Index exhausted = UINT64_MAX;

  /// Moves to the first element whose index is `target` or more.
  void seek(const IndexLayout& layout, Index target) {
    layout_ = &layout;
    const Selection& axes = layout.axes();
    Index rest = target - minimum(target, layout.base());
    for (int axis = 0; axis <= layout.last(); ++axis) positions_[axis] = 0;
    for (int axis = 0; axis <= layout.last(); ++axis) {
      const Index coordinate = rest / axes.axes[axis].stride;
      rest %= axes.axes[axis].stride;
      positions_[axis] = axes.lower_bound(axis, coordinate);
      if (positions_[axis] >= axes.axes[axis].count) return carry_from(axis);
      if (axes.coordinate(axis, positions_[axis]) != coordinate) break;
    }
    read_run();
  }

  [[nodiscard]] Index index() const { return index_; }
  [[nodiscard]] Index run() const { return run_; }
  [[nodiscard]] std::int64_t address() const { return address_; }

  /// `count` is at most `run()`.
  void skip(Index count) {
    const int last = layout_->last();
    positions_[last] += count;
    if (count < run_) {
      index_ += count;
      run_ -= count;
      address_ += static_cast<std::int64_t>(count) * layout_->step(last);
    } else if (positions_[last] < layout_->axes().axes[last].count) {
      read_run();
    } else {
      carry_from(last);
    }
  }

  /// Evenly spaced runs of one length.
  struct Rows {
    Index count, pitch;
    std::int64_t step;
    int axis;         // along which they lie
    Index positions;  // of that axis, for each
  };

  /// The present run, and as many like it as follow and lie wholly below index `end`.
  [[nodiscard]] Rows rows(Index end = exhausted) const {
    const Selection& axes = layout_->axes();
    const int last = layout_->last();
    const Selection::Axis& inner = axes.axes[last];
    Rows rows{1, run_, 0, last, run_};
    if (run_ > end - index_) return rows;
    if (run_ == inner.count && last > 0) {
      rows = {axes.run(last - 1, positions_[last - 1]), axes.axes[last - 1].stride,
              layout_->step(last - 1), last - 1, 1};
    } else if (const StridedRuns* runs = axes.only_strided_runs(last);
               runs != nullptr && run_ == runs->width) {
      const Index position = inner.start + positions_[last];
      const Index runs_end = minimum(runs->in_runs, inner.start + inner.count);
      if (position >= runs_end) return rows;
      rows = {(runs_end - position) / run_, runs->period,
              static_cast<std::int64_t>(run_) * layout_->step(last), last, run_};
    }
    rows.count = minimum(rows.count, (end - index_ - run_) / rows.pitch + 1);
    return rows;
  }

  void skip(const Rows& rows) {
    positions_[rows.axis] += (rows.count - 1) * rows.positions;
    skip(run_);
  }

 private:
  void carry_from(int axis) {
    do {
      positions_[axis] = 0;
      if (--axis < 0) {
        index_ = exhausted;
        return;
      }
    } while (++positions_[axis] == layout_->axes().axes[axis].count);
    read_run();
  }

  void read_run() {
    const Selection& axes = layout_->axes();
    const int last = layout_->last();
    Index index = layout_->base();
    std::int64_t address = 0;
    for (int axis = 0; axis <= last; ++axis) {
      index += axes.coordinate(axis, positions_[axis]) * axes.axes[axis].stride;
      address += static_cast<std::int64_t>(positions_[axis]) * layout_->step(axis);
    }
    index_ = index;
    address_ = address;
    run_ = axes.run(last, positions_[last]);
  }

  const IndexLayout* layout_;
  Index positions_[Selection::max_axes];
  Index index_, run_ = 0;
  std::int64_t address_;
};

}  // namespace shardrand::detail
