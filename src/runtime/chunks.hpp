#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "shardrand/detail/index/memory_order.hpp"
#include "shardrand/draw.hpp"

namespace shardrand::runtime {

/// One explicit range for each dim.
using Box = std::vector<Range>;

inline Box whole_box(const Shape& shape) {
  Box box;
  for (const std::int64_t size : shape) box.push_back({0, size});
  return box;
}

/// Cuts a tensor into boxes of at most `limit` elements, which follow each other in memory whose
/// dims nest as `strides` do.
class Chunks {
 public:
  Chunks(const Shape& shape, const Strides& strides, std::int64_t limit)
      : shape_(shape), steps_(detail::dense_strides(shape, strides)), limit_(limit) {}

  /// Moves to the first box, and then to each next one. False after the last.
  bool next() {
    first_ += size_;
    if (first_ >= numel(shape_)) return false;
    box_ = whole_box(shape_);
    size_ = 1;
    for (int dim = 0; dim < shape_.size(); ++dim) {
      const std::int64_t start = first_ / steps_[dim] % shape_[dim];
      const std::int64_t count =
          std::clamp<std::int64_t>(limit_ / steps_[dim], 1, shape_[dim] - start);
      box_[static_cast<std::size_t>(dim)] = {start, start + count};
      size_ *= count;
    }
    return true;
  }

  [[nodiscard]] const Box& box() const { return box_; }
  /// How many elements come before the box, and how many are in it.
  [[nodiscard]] std::int64_t first() const { return first_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

 private:
  Shape shape_;
  Strides steps_;
  std::int64_t limit_;
  Box box_;
  std::int64_t first_ = 0;
  std::int64_t size_ = 0;
};

}  // namespace shardrand::runtime
