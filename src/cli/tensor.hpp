#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "io/subscript.hpp"
#include "shardrand/draw.hpp"

namespace shardrand::cli {

/// A result that is computed a box at a time, so that it never has to fit in memory.
struct Tensor {
  DType dtype;
  Shape shape;
  /// Writes elements that follow each other in row-major order, given as one explicit range a dim.
  std::function<void(const std::vector<Range>& box, void* out)> read;
};

/// `draw` is what the subscript leaves, and `fill(part, view)` computes a part of it.
template <class AnyDraw, class Fill>
Tensor tensor_of(const AnyDraw& draw, const io::Subscript& subscript, const Fill& fill) {
  std::vector<std::int64_t> shape;
  shape.reserve(subscript.kept_dims.size());
  for (const int dim : subscript.kept_dims) shape.push_back(draw.shape()[dim]);

  return {draw.dtype(), shape, [=](const std::vector<Range>& box, void* out) {
            std::vector<Range> ranges(subscript.ranges.size());
            for (std::size_t i = 0; i < box.size(); ++i) {
              ranges[static_cast<std::size_t>(subscript.kept_dims[i])] = box[i];
            }
            const AnyDraw part = draw.slice(ranges);
            fill(part, View(out, part.dtype(), part.shape()));
          }};
}

/// For what can only be computed whole. `compute` runs when the first element is read.
inline Tensor tensor_in_memory(DType dtype, const Shape& shape,
                               const std::function<void(void* out)>& compute) {
  auto read = [=, bytes = std::vector<char>()](const std::vector<Range>& box, void* out) mutable {
    const auto size = static_cast<std::int64_t>(size_of(dtype));
    if (bytes.empty()) {
      bytes.resize(static_cast<std::size_t>(numel(shape) * size));
      compute(bytes.data());
    }
    std::int64_t first = 0;
    std::int64_t count = 1;
    for (int dim = 0; dim < shape.size(); ++dim) {
      const Range& range = box[static_cast<std::size_t>(dim)];
      first = first * shape[dim] + range.start;
      count *= *range.stop - range.start;
    }
    std::memcpy(out, bytes.data() + first * size, static_cast<std::size_t>(count * size));
  };
  return {dtype, shape, read};
}

}  // namespace shardrand::cli
