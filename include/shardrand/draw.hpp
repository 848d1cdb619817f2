#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <vector>

#include "shardrand/detail/index/memory_order.hpp"
#include "shardrand/detail/plan/plan.hpp"
#include "shardrand/detail/torch/op.hpp"
#include "shardrand/dtype.hpp"
#include "shardrand/shape.hpp"
#include "shardrand/shard.hpp"

namespace shardrand {

/// Python's `start:stop:step`, except that a bound outside the dim is refused. `Range{}` is all.
struct Range {
  std::int64_t start = 0;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};

class Draw;

namespace detail {

/// What the ranges keep of a selection that has this shape.
inline Selection sliced(Selection selection, const Shape& shape, const std::vector<Range>& ranges) {
  if (ranges.size() > static_cast<std::size_t>(shape.size())) {
    refuse("slice", "expected at most one range for each dim of ", shape, ", got ", ranges.size());
  }
  for (int dim = 0; dim < static_cast<int>(ranges.size()); ++dim) {
    const Range& range = ranges[static_cast<std::size_t>(dim)];
    const std::int64_t size = shape[dim];
    const std::int64_t given_stop = range.stop.value_or(size);
    const std::int64_t start = range.start + (range.start < 0 ? size : 0);
    const std::int64_t stop = given_stop + (given_stop < 0 ? size : 0);
    if (start < 0 || start > stop || stop > size) {
      refuse("slice", "expected a rising range within 0:", size, " for dim ", dim, ", got ",
             range.start, ":", given_stop);
    }
    if (range.step < 1) refuse("slice", "expected a step of 1 or more, got ", range.step);
    const auto first = static_cast<Index>(start);
    const auto step = static_cast<Index>(range.step);
    const Index count = ceil_div(static_cast<Index>(stop - start), step);
    selection.narrow({first, 1, step, count, first + count * step, dim}, count);
  }
  return selection;
}

/// What a rank owns of a selection that has this shape.
inline Selection owned(Selection selection, const Shape& shape, const Shard& owner) {
  if (owner.global_shape() != shape) {
    refuse("shard", "expected a global shape of ", shape, ", got ", owner.global_shape());
  }
  selection.narrow(ShardAccess::selection(owner));
  return selection;
}

/// Drops a dim that has size 1.
inline void squeeze(Selection& selection, Shape& shape, Strides& strides, int dim) {
  if (dim < 0 || dim >= shape.size() || shape[dim] != 1) {
    refuse("slice", "expected a dim of size 1 in ", shape, ", got dim ", dim);
  }
  selection.retire(dim);
  for (Dims* dims : {&shape, &strides}) {
    std::vector<std::int64_t> rest(dims->begin(), dims->end());
    rest.erase(rest.begin() + dim);
    *dims = rest;
  }
}

inline Draw draw_of(const char* distribution, const PlannedOp& op);
inline const char* distribution_of(const Draw& draw);
inline const Plan& plan_of(const Draw& draw);

}  // namespace detail

/// The values of one random op, decided but not yet computed; any of them follows from its position
/// alone. A Draw is small, trivially copyable and immutable, so keep it for later, fill it twice or
/// pass it to a kernel.
class Draw {
 public:
  [[nodiscard]] SHARDRAND_HOST_DEVICE DType dtype() const { return plan_.dtype(); }
  [[nodiscard]] SHARDRAND_HOST_DEVICE const Shape& shape() const { return plan_.shape(); }
  /// The strides of the tensor that was drawn. A part of it has no gaps, and keeps the order of its
  /// dims.
  [[nodiscard]] SHARDRAND_HOST_DEVICE const Strides& strides() const { return strides_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::int64_t numel() const { return plan_.numel(); }
  /// How far the op moved its generator's offset.
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint64_t increment() const { return increment_; }

  /// A box of this draw, with one range for each leading dim.
  [[nodiscard]] Draw slice(const std::vector<Range>& ranges) const {
    return {*this, detail::sliced(plan_.selection(), shape(), ranges)};
  }

  /// The elements of this draw that a rank owns: single-device seeding.
  [[nodiscard]] Draw shard(const Shard& owner) const {
    return {*this, detail::owned(plan_.selection(), shape(), owner)};
  }

  /// The element with this row-major number, cast to T; complex elements need a std::complex.
  /// Needs no library, and runs in device code too, where it asserts instead of throwing.
  template <class T>
  [[nodiscard]] SHARDRAND_HOST_DEVICE T at(std::int64_t number) const {
#ifdef SHARDRAND_DEVICE_PASS
    assert(number >= 0 && number < numel() && (plan_.parts() == 2) == detail::is_complex<T>);
#else
    plan_.require_no_inputs();
    if (number < 0 || number >= numel()) {
      detail::refuse("index", "expected an element of ", shape(), ", got number ", number);
    }
    if ((plan_.parts() == 2) != detail::is_complex<T>) {
      detail::refuse("dtype", "expected a type that can hold ", dtype(), ", got ", dtype_of<T>);
    }
#endif
    const auto first = static_cast<detail::Index>(number);
    if constexpr (detail::is_complex<T>) {
      using Part = typename T::value_type;
      return {plan_.real_at<Part>(2 * first), plan_.real_at<Part>(2 * first + 1)};
    } else {
      return plan_.real_at<T>(first);
    }
  }

 private:
  friend Draw detail::draw_of(const char* distribution, const detail::PlannedOp& op);
  friend const char* detail::distribution_of(const Draw& draw);
  friend const detail::Plan& detail::plan_of(const Draw& draw);

  Draw(const char* distribution, const detail::PlannedOp& op)
      : plan_(op.plan),
        strides_(op.strides),
        increment_(op.increment),
        distribution_(distribution) {}
  Draw(const Draw& whole, const detail::Selection& kept)
      : plan_(whole.plan_, kept),
        strides_(detail::dense_strides(plan_.shape(), whole.strides_)),
        increment_(whole.increment_),
        distribution_(whole.distribution_) {}

  detail::Plan plan_;
  Strides strides_;
  std::uint64_t increment_;
  const char* distribution_;  // its name
};

inline Draw detail::draw_of(const char* distribution, const PlannedOp& op) {
  return {distribution, op};
}
inline const char* detail::distribution_of(const Draw& draw) { return draw.distribution_; }
inline const detail::Plan& detail::plan_of(const Draw& draw) { return draw.plan_; }

namespace detail {

/// Without a dim that has size 1.
inline Draw squeezed(const Draw& draw, int dim) {
  Selection kept = plan_of(draw).selection();
  Shape shape = draw.shape();
  Strides strides = draw.strides();
  squeeze(kept, shape, strides, dim);
  return draw_of(distribution_of(draw), {{plan_of(draw), kept, shape}, strides, draw.increment()});
}

inline std::vector<const Plan*> plans_of(const std::vector<Draw>& draws) {
  std::vector<const Plan*> plans;
  plans.reserve(draws.size());
  for (const Draw& draw : draws) plans.push_back(&plan_of(draw));
  return plans;
}

}  // namespace detail

}  // namespace shardrand
