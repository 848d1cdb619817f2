#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "shardrand/detail/index/memory_order.hpp"
#include "shardrand/shape.hpp"

// How PyTorch lays out the tensors that an op makes for itself.
namespace shardrand::detail {

/// PyTorch has no negative strides. A flipped tensor there keeps the order of its dims.
inline Strides unflipped(Strides strides) {
  for (int dim = 0; dim < strides.size(); ++dim) {
    strides[dim] = static_cast<std::int64_t>(magnitude(strides[dim]));
  }
  return strides;
}

/// The strides that `empty_like` gives. It sorts the dims by insertion, and a broadcast dim
/// compares with none.
inline Strides strides_like(const Shape& shape, const Strides& like) {
  if (is_dense(shape, like)) return like;
  int inner_first[max_dims] = {};
  for (int depth = 0; depth < shape.size(); ++depth) {
    inner_first[depth] = shape.size() - 1 - depth;
    for (int moving = depth, other = depth - 1; other >= 0; --other) {
      const int a = inner_first[other];
      const int b = inner_first[moving];
      if (like[a] == 0 || like[b] == 0) continue;
      if (like[a] < like[b]) break;
      if (like[a] == like[b] && shape[a] <= shape[b]) continue;
      std::swap(inner_first[other], inner_first[moving]);
      moving = other;
    }
  }
  std::reverse(inner_first, inner_first + shape.size());
  return strides_in_order(shape, inner_first);
}

/// PyTorch's quick test, which only compares each dim with the next larger one.
inline bool may_overlap(const Shape& shape, const Strides& strides) {
  const MemoryOrder order(strides);
  std::int64_t reach = 0;
  for (int depth = order.size() - 1; depth >= 0; --depth) {
    const int dim = order[depth];
    if (shape[dim] == 1) continue;
    if (reach >= strides[dim]) return true;
    reach = (shape[dim] - 1) * strides[dim];
  }
  return false;
}

}  // namespace shardrand::detail
