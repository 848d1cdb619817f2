#pragma once

#include <cstdint>
#include <new>

#include "shardrand/detail/evaluate/chains.hpp"
#include "shardrand/detail/evaluate/workers.hpp"
#include "shardrand/detail/plan/plan.hpp"

namespace shardrand::detail {

/// On a GPU a worker takes the least that wastes no value, so that its neighbours in a warp have
/// the neighbouring elements.
SHARDRAND_HOST_DEVICE constexpr unsigned width_on_device(unsigned neighbours, unsigned wanted) {
  return maximum(neighbours, wanted);
}

/// A plan without its sampler, prepared for workers who are only counted when they start. Addresses
/// are the row-major numbers of the plan's real numbers.
///
/// Cutting rectangles in a kernel would cost it many registers. So a few rectangles are cut
/// beforehand, and their chains take the place of the plan's selection. A GPU finds the elements of
/// any other plan one by one.
class PreparedPlan {
 public:
  /// A worker takes at least `elements` neighbours at a time.
  PreparedPlan(const Plan& plan, unsigned elements)
      : PreparedPlan(plan, IndexLayout::row_major(plan.selection()), elements) {}

  [[nodiscard]] SHARDRAND_HOST_DEVICE const AnyMapping& mapping() const { return mapping_; }

  /// Calls `visit(chains)` until all are covered. Returns false, having called nothing, where
  /// workers must take the elements one by one.
  template <class Visitor>
  SHARDRAND_HOST_DEVICE bool for_each_prepared(const Visitor& visit) const {
    SHARDRAND_KEEP_LOOP
    for (unsigned i = 0; i < prepared_; ++i) visit(chains_[i]);
    return prepared_ > 0;
  }

  /// Likewise with a CPU's wide vectors, unless these workers do better without.
  template <class Visitor>
  bool for_each_on_host(Index workers, const Visitor& visit) const {
    const unsigned width = blocks_on_host * mapping_.neighbours();
    if (!rectangles_.fill_vectors_of(width) || workers > most_workers_) return false;
    for (unsigned i = 0; i < prepared_; ++i) {
      if (chains_[i].first_start.row > 0) continue;  // the side of the rectangle before
      for (const Edge edge : {Edge::top, Edge::side}) {
        visit(Chains(chains_[i].rectangle(mapping_), edge, width));
      }
    }
    if (prepared_ > 0) return true;
    const auto layout = IndexLayout::row_major(general_.selection);
    for (ChainCutter cutter; !cutter.done();) visit(cutter.next(layout, general_.sections, width));
    return true;
  }

  /// Reads state tensors and keys, so it must run where they live.
  [[nodiscard]] SHARDRAND_HOST_DEVICE BlockAndPlace block_and_place(Index address) const {
    PhiloxState state;
    AnyMapping mapping = mapping_;
    Index iteration = 0;
    Index index = 0;  // from the start of that iteration
    SHARDRAND_KEEP_LOOP
    for (unsigned i = 0; i < prepared_; ++i) {
      const Rectangle rectangle = chains_[i].rectangle(mapping_);
      if (!find(rectangle, address, index)) continue;
      state = rectangle.state;
      mapping = rectangle.mapping;
      iteration = rectangle.first_iteration;
      break;
    }
    if (prepared_ == 0) {
      index = general_.selection.index_of(address);
      const Section section = general_.sections.at(index);
      state = section.state;
      mapping = section.mapping;
      index -= section.begin;
    }
    return mapping.block_and_place(state, iteration + index / mapping.iteration_size(),
                                   low_half(index % mapping.iteration_size()));
  }

 private:
  struct General {
    Sections sections;
    Selection selection;
  };
  static constexpr unsigned capacity = sizeof(General) / sizeof(Chains);

  PreparedPlan(const Plan& plan, const IndexLayout& layout, unsigned elements)
      : mapping_(plan.sections().mapping),
        rectangles_(layout, plan.sections(), smallest_rectangle_on_host),
        general_{plan.sections(), plan.selection()} {
    // Sections may part a complex number, which a worker has to get whole.
    if (plan.parts() > 1 && plan.sections().split.rows > 1) rectangles_.count = 0;
    if (!mapping_.has_planes()) rectangles_.count = 0;
    if (rectangles_.count == 0) return;
    // Every worker sets up every rectangle, which takes as long as a few elements.
    most_workers_ = layout.size() / rectangles_.count / 4;

    const unsigned width = width_on_device(mapping_.neighbours(), elements * plan.parts());
    Chains found[capacity];
    unsigned count = 0;
    for (ChainCutter cutter; !cutter.done();) {
      const Chains chains = cutter.next(layout, plan.sections(), width, elements > 1);
      if (chains.count() == 0) continue;
      if (count == capacity) return;
      found[count++] = chains;
    }
    for (; prepared_ < count; ++prepared_) new (&chains_[prepared_]) Chains(found[prepared_]);
  }

  /// Whether the rectangle has this address, and if so the index, from the start of its first
  /// iteration.
  SHARDRAND_HOST_DEVICE static bool find(const Rectangle& rectangle, Index address, Index& index) {
    const Index distance = address - static_cast<Index>(rectangle.address);
    const auto row_step = static_cast<Index>(rectangle.row_step);
    const auto column_step = static_cast<Index>(rectangle.column_step);
    // Row-major steps nest, so the longer one divides first.
    const bool rows_outside = rectangle.rows > 1 && row_step >= column_step;
    const Index outer_step = rows_outside ? row_step : column_step;
    const Index inner_step = maximum<Index>(rows_outside ? column_step : row_step, 1);
    const Index outer = distance / outer_step;
    const Index inner = distance % outer_step / inner_step;
    const Index row = rows_outside ? outer : inner;
    const Index column = rows_outside ? inner : outer;
    index = rectangle.first + row * rectangle.pitch + column;
    return row < rectangle.rows && column < rectangle.width &&
           row * row_step + column * column_step == distance;
  }

  AnyMapping mapping_;
  RectangleCount rectangles_;
  Index most_workers_ = 0;  // on the host
  unsigned prepared_ = 0;
  union {
    General general_;          // if none are prepared
    Chains chains_[capacity];  // for a GPU's width
  };
};

}  // namespace shardrand::detail
