#pragma once

#include <cstdint>
#include <utility>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/shape.hpp"

namespace shardrand::detail {

/// A rising map of positions along one dim: evenly spaced runs of equal width, then one run that
/// lies elsewhere. That is what a strided shard owns, and a slice with a step.
struct StridedRuns {
  Index first, width, period;
  Index in_runs;  // how many positions fall on the runs; a multiple of `width`, and not 0
  Index tail;     // where the positions after those begin
  int dim;

  SHARDRAND_HOST_DEVICE Index operator()(Index position) const {
    return position < in_runs ? first + position / width * period + position % width
                              : tail + (position - in_runs);
  }

  /// The first position that maps to `target` or beyond.
  [[nodiscard]] Index lower_bound(Index target) const {
    if (target <= first) return 0;
    const Index position =
        (target - first) / period * width + minimum((target - first) % period, width);
    return position < in_runs ? position : in_runs + (target - minimum(target, tail));
  }

  /// How many positions, from this one on, map to neighbours.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index run(Index position) const {
    return position < in_runs ? width - position % width : UINT64_MAX;
  }
};

/// Some of a tensor's elements: along each dim, `count` positions from `start`, seen through the
/// strided runs of that dim, newest first. An element's index is the sum of its coordinates times
/// `stride`.
struct Selection {
  static constexpr int max_strided = 8;
  static constexpr int max_axes = max_dims + 1;  // complex parts take one more

  struct Axis {
    Index count, start, stride;
  };

  Axis axes[max_axes] = {};
  StridedRuns strided[max_strided] = {};
  int axis_count = 0;
  int strided_count = 0;

  /// All of a tensor whose indices go by `strides`. With two `parts`, each element is a pair of
  /// neighbouring indices, along one more axis.
  static Selection all(const Shape& shape, const Strides& strides, Index parts = 1) {
    Selection selection;
    for (int dim = 0; dim < shape.size(); ++dim) {
      selection.axes[selection.axis_count++] = {static_cast<Index>(shape[dim]), 0,
                                                static_cast<Index>(strides[dim]) * parts};
    }
    if (parts > 1) selection.axes[selection.axis_count++] = {parts, 0, 1};
    return selection;
  }

  void narrow(int dim, Index start, Index count) {
    axes[dim].start += start;
    axes[dim].count = count;
  }

  /// Keeps the first `count` positions that `runs` picks from the present ones.
  void narrow(StridedRuns runs, Index count) {
    Axis& axis = axes[runs.dim];
    if (count <= runs.width || (runs.width == runs.period && runs.tail == runs(0) + runs.in_runs)) {
      narrow(runs.dim, runs.first, count);
      return;
    }
    if (strided_count == max_strided) {
      refuse("shape", "expected at most ", max_strided,
             " strided shards and stepped slices of one ", "tensor, got more");
    }
    runs.first += axis.start;
    runs.tail += axis.start;
    strided[strided_count++] = runs;
    axis = {count, 0, axis.stride};
  }

  /// Keeps what `inner` picks from a tensor of the present shape.
  void narrow(const Selection& inner) {
    for (int i = 0; i < inner.strided_count; ++i) narrow(inner.strided[i], UINT64_MAX);
    for (int dim = 0; dim < inner.axis_count; ++dim) {
      narrow(dim, inner.axes[dim].start, inner.axes[dim].count);
    }
  }

  /// Moves an axis with one position behind all the others, where it is no dim of the tensor.
  void retire(int dim) {
    const int last = axis_count - 1;
    for (int next = dim; next < last; ++next) std::swap(axes[next], axes[next + 1]);
    for (int i = 0; i < strided_count; ++i) {
      if (strided[i].dim >= dim) strided[i].dim = strided[i].dim == dim ? last : strided[i].dim - 1;
    }
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index coordinate(int dim, Index position) const {
    position += axes[dim].start;
    SHARDRAND_KEEP_LOOP
    for (int i = strided_count - 1; i >= 0; --i) {
      if (strided[i].dim == dim) position = strided[i](position);
    }
    return position;
  }

  /// The first position whose coordinate is `target` or more; `count` or more if there is none.
  [[nodiscard]] Index lower_bound(int dim, Index target) const {
    for (int i = 0; i < strided_count; ++i) {
      if (strided[i].dim == dim) target = strided[i].lower_bound(target);
    }
    return target - minimum(target, axes[dim].start);
  }

  /// How many positions, from this one on, have neighbouring coordinates.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index run(int dim, Index position) const {
    Index length = axes[dim].count - position;
    position += axes[dim].start;
    SHARDRAND_KEEP_LOOP
    for (int i = strided_count - 1; i >= 0; --i) {
      if (strided[i].dim != dim) continue;
      length = minimum(length, strided[i].run(position));
      position = strided[i](position);
    }
    return length;
  }

  /// The dim's strided runs, or null if it has none, or several sets of them.
  [[nodiscard]] const StridedRuns* only_strided_runs(int dim) const {
    const StridedRuns* only = nullptr;
    for (int i = 0; i < strided_count; ++i) {
      if (strided[i].dim != dim) continue;
      if (only != nullptr) return nullptr;
      only = &strided[i];
    }
    return only;
  }

  /// The dim's only strided runs, if its positions are a whole number of them.
  [[nodiscard]] const StridedRuns* whole_strided_runs(int dim) const {
    const StridedRuns* only = only_strided_runs(dim);
    const Axis& axis = axes[dim];
    const bool whole = only != nullptr && axis.start % only->width == 0 &&
                       axis.count % only->width == 0 && axis.start + axis.count <= only->in_runs;
    return whole ? only : nullptr;
  }

  /// Calls `visit(dim, position)` for the element with this row-major number, innermost dim first,
  /// and returns its index.
  template <class Visitor>
  SHARDRAND_HOST_DEVICE Index index_of(Index number, const Visitor& visit) const {
    Index index = 0;
    SHARDRAND_KEEP_LOOP
    for (int dim = axis_count - 1; dim >= 0; --dim) {
      const Index outer = dim > 0 ? number / axes[dim].count : 0;
      const Index position = number - outer * axes[dim].count;
      visit(dim, position);
      index += coordinate(dim, position) * axes[dim].stride;
      number = outer;
    }
    return index;
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index index_of(Index number) const {
    return index_of(number, [](int /*dim*/, Index /*position*/) {});
  }

  /// The counts of the first `like.size()` dims.
  [[nodiscard]] Shape shape(Shape like) const {
    for (int dim = 0; dim < like.size(); ++dim) {
      like[dim] = static_cast<std::int64_t>(axes[dim].count);
    }
    return like;
  }
};

}  // namespace shardrand::detail
