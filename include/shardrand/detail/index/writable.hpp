#pragma once

#include <cstddef>
#include <cstdint>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/detail/index/memory_order.hpp"
#include "shardrand/shape.hpp"

// Checks that strides give each element an address of its own.
namespace shardrand::detail {

/// Decides whether two elements share an address. Dims that nest need no search; those that
/// interleave, as `as_strided` allows, are a knapsack problem, which gets a fixed budget.
class AliasSearch {
 public:
  AliasSearch(const Shape& shape, const Strides& strides) {
    const MemoryOrder order(strides);
    std::int64_t reach = 0;
    for (int depth = order.size() - 1; depth >= 0; --depth) {
      const int dim = order[depth];
      if (shape[dim] < 2) continue;
      const auto step = static_cast<std::int64_t>(magnitude(strides[dim]));
      nested_ = nested_ && step > reach;
      axes_[count_++] = {step, shape[dim] - 1, reach};
      reach += step * (shape[dim] - 1);
    }
  }

  /// Whether each dim steps over all those with smaller strides.
  [[nodiscard]] bool nested() const { return nested_; }
  bool may_alias() { return !nested_ && (axes_[0].step == 0 || cancels(count_ - 1, 0, false)); }

 private:
  struct Axis {
    std::int64_t step, last, inner_reach;
  };

  // Whether moves along axes 0 to `top` can add up to `distance`, with some move not zero.
  bool cancels(int top, std::int64_t distance, bool moved) {  // NOLINT(misc-no-recursion)
    if (top < 0) return moved && distance == 0;
    const auto [step, last, inner_reach] = axes_[top];
    const std::int64_t highest = minimum(last, (distance + inner_reach) / step);
    for (std::int64_t move = maximum(-last, (distance - inner_reach) / step); move <= highest;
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

inline void require_addressable(const Shape& shape, const Strides& strides,
                                std::size_t element_size) {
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
}

/// Refuses a tensor that could not be written element by element.
inline void require_writable(const Shape& shape, const Strides& strides, std::size_t element_size) {
  require_addressable(shape, strides, element_size);
  if (numel(shape) > 0 && AliasSearch(shape, strides).may_alias()) {
    refuse("strides", "expected the elements of ", shape, " not to overlap, got ", strides);
  }
}

}  // namespace shardrand::detail
