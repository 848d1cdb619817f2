#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shardrand/dtype.hpp"
#include "shardrand/shape.hpp"

// NumPy's .npy format, little-endian and in C order.
namespace shardrand::npy {

struct Array {
  DType dtype;
  Shape shape;
  std::string_view data;
};

/// NumPy's type string, such as "<f4", where it has the type.
std::optional<std::string> descriptor(DType dtype);

/// All that precedes the data. `dtype` must have a descriptor.
std::string header(DType dtype, const Shape& shape);

bool has_magic(std::string_view file);

/// The result points into `file`. Errors name `subject`.
Array parse(std::string_view subject, std::string_view file);

}  // namespace shardrand::npy
