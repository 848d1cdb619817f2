#pragma once

#include <cstdint>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/shape.hpp"

namespace shardrand::detail {

/// Dims sorted by falling stride. Equal strides keep their order.
class MemoryOrder {
 public:
  template <class Steps>
  MemoryOrder(const Steps& strides, int count) : count_(count) {
    const auto step = [&](int dim) { return magnitude(static_cast<std::int64_t>(strides[dim])); };
    for (int dim = 0; dim < count; ++dim) {
      int depth = dim;
      for (; depth > 0 && step(dims_[depth - 1]) < step(dim); --depth) {
        dims_[depth] = dims_[depth - 1];
      }
      dims_[depth] = static_cast<std::uint8_t>(dim);
    }
  }
  explicit MemoryOrder(const Strides& strides) : MemoryOrder(strides, strides.size()) {}

  [[nodiscard]] int size() const { return count_; }
  int operator[](int depth) const { return dims_[depth]; }

 private:
  std::uint8_t dims_[max_dims + 1] = {};
  int count_;
};

/// Strides without gaps for `shape`. `order` lists its dims, the outermost first.
template <class Order>
Strides strides_in_order(const Shape& shape, const Order& order) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (int depth = shape.size() - 1; depth >= 0; --depth) {
    strides[order[depth]] = step;
    step *= maximum<std::int64_t>(shape[order[depth]], 1);
  }
  return strides;
}

/// Likewise, with dims that nest as they do in `like`.
inline Strides dense_strides(const Shape& shape, const Strides& like) {
  return strides_in_order(shape, MemoryOrder(like));
}

/// Whether the elements follow each other without gaps, in some order of the dims.
inline bool is_dense(const Shape& shape, const Strides& strides) {
  const Strides dense = dense_strides(shape, strides);
  for (int dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] > 1 && strides[dim] != dense[dim]) return false;
  }
  return true;
}

}  // namespace shardrand::detail
