#pragma once

#include <cstdint>

#include "shardrand/view.hpp"

namespace shardrand::detail {

/// The bytes from a view's lowest element to the end of its highest. It must have elements.
struct ByteSpan {
  std::uintptr_t begin, end;

  explicit ByteSpan(const ConstView& view)
      : begin(reinterpret_cast<std::uintptr_t>(view.data())), end(begin + size_of(view.dtype())) {
    for (int dim = 0; dim < view.shape().size(); ++dim) {
      const auto last = static_cast<std::uint64_t>(view.shape()[dim] - 1);
      const std::uint64_t reach = last * magnitude(view.strides()[dim]) * size_of(view.dtype());
      if (view.strides()[dim] < 0) {
        begin -= reach;
      } else {
        end += reach;
      }
    }
  }

  [[nodiscard]] bool meets(const ByteSpan& other) const {
    return begin < other.end && other.begin < end;
  }
};

}  // namespace shardrand::detail
