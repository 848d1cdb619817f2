#pragma once

#include <cstddef>
#include <cstdint>

#include "shardrand/detail/integer.hpp"
#include "shardrand/shape.hpp"

namespace shardrand::detail {

inline Index magnitude(std::int64_t x) {
  return x < 0 ? 0 - static_cast<Index>(x) : static_cast<Index>(x);
}

/// Dims sorted by falling stride. Equal strides keep their order.
class MemoryOrder {
 public:
  template <class Steps>
  MemoryOrder(const Steps& strides, int count) : count_(count) {
    const auto step = [&](int dim) { return magnitude(static_cast<std::int64_t>(strides[dim])); };
    for (int dim = 0; dim < count; ++dim) {
      int place = dim;
      for (; place > 0 && step(dims_[place - 1]) < step(dim); --place) {
        dims_[place] = dims_[place - 1];
      }
      dims_[place] = static_cast<std::uint8_t>(dim);
    }
  }
  explicit MemoryOrder(const Strides& strides) : MemoryOrder(strides, strides.size()) {}

  [[nodiscard]] int size() const { return count_; }
  int operator[](int place) const { return dims_[place]; }

 private:
  std::uint8_t dims_[max_dims + 1] = {};
  int count_;
};

/// Strides without gaps for `shape`, whose dims nest as they do in `like`.
inline Strides dense_strides(const Shape& shape, const Strides& like) {
  const MemoryOrder order(like);
  Strides strides = shape;
  std::int64_t step = 1;
  for (int place = order.size() - 1; place >= 0; --place) {
    strides[order[place]] = step;
    step *= greater<std::int64_t>(shape[order[place]], 1);
  }
  return strides;
}

/// Whether the elements follow each other without gaps, in some order of the dims.
inline bool is_dense(const Shape& shape, const Strides& strides) {
  const Strides dense = dense_strides(shape, strides);
  for (int dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] > 1 && strides[dim] != dense[dim]) return false;
  }
  return true;
}

/// Decides whether two elements share an address. Dims that nest need no search; those that
/// interleave, as `as_strided` allows, are a knapsack problem, which gets a fixed budget.
class OverlapSearch {
 public:
  OverlapSearch(const Shape& shape, const Strides& strides) {
    const MemoryOrder order(strides);
    std::int64_t reach = 0;
    for (int place = order.size() - 1; place >= 0; --place) {
      const int dim = order[place];
      if (shape[dim] < 2) continue;
      const auto step = static_cast<std::int64_t>(magnitude(strides[dim]));
      nested_ = nested_ && step > reach;
      axes_[count_++] = {step, shape[dim] - 1, reach};
      reach += step * (shape[dim] - 1);
    }
  }

  /// Whether each dim steps over all those with smaller strides.
  [[nodiscard]] bool nested() const { return nested_; }
  bool may_overlap() { return !nested_ && (axes_[0].step == 0 || cancels(count_ - 1, 0, false)); }

 private:
  struct Axis {
    std::int64_t step, last, inner_reach;
  };

  // Whether moves along axes 0 to `top` can add up to `distance`, with some move not zero.
  bool cancels(int top, std::int64_t distance, bool moved) {  // NOLINT(misc-no-recursion)
    if (top < 0) return moved && distance == 0;
    const auto [step, last, inner_reach] = axes_[top];
    const std::int64_t highest = lesser(last, (distance + inner_reach) / step);
    for (std::int64_t move = greater(-last, (distance - inner_reach) / step); move <= highest;
         ++move) {
      if (--budget_ < 0 || cancels(top - 1, distance - move * step, moved || move != 0)) {
        return true;
      }
    }
    return false;
  }

  Axis axes_[max_dims];
  int count_ = 0;
  int budget_ = 1 << 20;
  bool nested_ = true;
};

/// Tensors span less than this many bytes, so that sums of a few addresses cannot overflow.
inline constexpr Index max_span = Index{1} << 62;

/// Refuses a tensor that could not be written element by element.
inline void require_writable(const Shape& shape, const Strides& strides, std::size_t element_size) {
  if (strides.size() != shape.size()) {
    refuse("strides", "expected one for each dim of ", shape, ", got ", strides);
  }
  const auto count = static_cast<Index>(numel(shape));
  if (count == 0) return;
  Index room = max_span / element_size;
  if (count >= room) refuse("shape", "expected fewer than 2^62 bytes, got ", shape);
  for (int dim = 0; dim < shape.size(); ++dim) {
    const auto last = static_cast<Index>(shape[dim] - 1);
    if (last > 0 && magnitude(strides[dim]) > (room - 1) / last) {
      refuse("strides", "expected to span fewer than 2^62 bytes, got ", strides);
    }
    room -= last * magnitude(strides[dim]);
  }
  if (OverlapSearch(shape, strides).may_overlap()) {
    refuse("strides", "expected the elements of ", shape, " not to overlap, got ", strides);
  }
}

}  // namespace shardrand::detail
