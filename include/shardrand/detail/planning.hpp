#pragma once

#include <cstdint>

#include "shardrand/detail/layout.hpp"
#include "shardrand/detail/memory_order.hpp"
#include "shardrand/detail/recipe.hpp"
#include "shardrand/draw.hpp"

// Decides, on the host, which launches PyTorch would make for a tensor.
namespace shardrand::detail {

/// The largest element count, and byte offset plus one, that one launch addresses.
inline constexpr Index launch_limit = INT32_MAX;

/// Merges the dims of a tensor that is not empty from the inside out, up to the first that does not
/// fit one launch.
inline Split find_split(const Shape& shape, const Strides& strides, DType dtype) {
  const MemoryOrder order(strides);
  const Index element_size = size_of(dtype);
  const Index part_size = size_of(facts(dtype).part);
  Index row_size = 1;
  Index row_span = 1;
  Index rows = element_size / part_size;
  Index stride = part_size;
  const auto max_rows = [&] {
    return lesser((launch_limit - row_span) / stride + 1, launch_limit / row_size);
  };
  for (int place = order.size() - 1; place >= 0; --place) {
    const auto size = static_cast<Index>(shape[order[place]]);
    if (size == 1) continue;
    const Index outer_stride = static_cast<Index>(strides[order[place]]) * element_size;
    if (outer_stride == rows * stride) {
      rows *= size;
      continue;
    }
    if (rows > max_rows()) break;
    row_span += (rows - 1) * stride;
    row_size *= rows;
    rows = size;
    stride = outer_stride;
  }
  if (rows <= max_rows()) return {1, rows * row_size, 1};
  if (!OverlapSearch(shape, strides).nested()) {
    refuse("strides", "expected dims that do not interleave in a tensor of over 2 GiB, got ",
           strides);
  }
  return {rows, row_size, max_rows()};
}

/// Starts a plan for a whole tensor, whose elements are numbered along `numbering`.
inline void plan_elements(Plan& plan, DType dtype, const Shape& shape, const Strides& numbering) {
  plan.dtype = dtype;
  plan.is_complex = facts(dtype).family == Family::complex;
  plan.shape = shape;
  plan.strides = numbering;
  plan.numel = numel(shape);
  plan.increment = plan.reach = 0;
  Selection& selection = plan.selection;
  selection.select_all(shape, numbering);
  if (plan.is_complex) {
    for (int dim = 0; dim < shape.size(); ++dim) selection.axes[dim].stride *= 2;
    selection.axes[selection.axis_count++] = {2, 0, 1};
  }
}

inline void plan_distribution(Plan& plan, DType dtype, const Shape& shape, const Strides& strides,
                              Torch torch) {
  plan_elements(plan, dtype, shape, dense_strides(shape, strides));
  plan.strides = strides;
  Layout& layout = plan.layout;
  layout.lanes = plan.sampler.lanes();
  layout.counted_lanes = torch < Torch{2, 5} ? 4 : layout.lanes;
  if (plan.numel == 0) return;
  const Index size = static_cast<Index>(plan.numel) * (plan.is_complex ? 2 : 1);
  layout.split = find_split(shape, strides, dtype);
  plan.increment = plan.reach = layout.increment(size);
  if (layout.split.rows == 1) return;
  // PyTorch has reserved for the whole tensor by the time it finds that it must split.
  layout.origin.offset = advanced(layout.origin.offset, plan.increment);
  const Index slabs = size / (layout.split.rows * layout.split.row_size);
  plan.reach = slabs * layout.increment_of_rows(layout.split.rows);
  plan.increment += plan.reach;
}

/// Fused dropout reads vectors of a dense input in memory order, and anything else by row-major
/// index. It never splits.
inline void plan_dropout(Plan& plan, const Shape& shape, const Strides& strides, unsigned width) {
  const auto size = static_cast<Index>(numel(shape));
  const Strides dense = dense_strides(shape, strides);
  if (!is_dense(shape, strides)) width = 1;
  while (size % width != 0) width /= 2;
  plan_elements(plan, DType::boolean, shape, width > 1 ? dense : contiguous_strides(shape));
  plan.strides = dense;
  Layout& layout = plan.layout;
  layout.split.row_size = size;
  if (width > 1) {
    layout.order = Order::packed;
    layout.lanes = lesser(width, 4U);
    layout.doubled = width / 8;
  }
  plan.increment = plan.reach = layout.increment(size);
}

inline void require_drawable(DType dtype, const Shape& shape, const Strides& strides) {
  require_writable(shape, strides, size_of(dtype));
  for (const std::int64_t stride : strides) {
    if (stride < 0) refuse("strides", "expected 0 or more, as in PyTorch, got ", strides);
  }
}

inline Draw plan_draw(const Recipe& recipe, DType dtype, const Shape& shape, const Strides& strides,
                      const Profile& profile, const Origin& origin) {
  require_drawable(dtype, shape, strides);
  Draw draw = DrawAccess::blank();
  Plan& plan = DrawAccess::plan(draw);
  plan.sampler = recipe.sampler;
  plan.layout.origin = origin;
  plan.layout.wave = static_cast<std::uint32_t>(profile.gpu.wave());
  if (recipe.dropout_width > 0) {
    plan_dropout(plan, shape, strides, recipe.dropout_width);
  } else {
    plan_distribution(plan, dtype, shape, strides, profile.torch);
  }
  if (!recipe.consumes_words) plan.increment = plan.reach = 0;
  advanced(origin.offset, plan.increment);
  return draw;
}

inline void require_dtensor_rules(Torch torch) {
  if (torch < Torch{2, 10}) {
    refuse("torch", "expected 2.10 or later for DTensor seeding, whose rules differed before, got ",
           torch);
  }
}

}  // namespace shardrand::detail
