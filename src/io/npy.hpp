#pragma once

#include <string>
#include <string_view>

#include "io/stored_tensor.hpp"

// NumPy's .npy format.
namespace shardrand::io::npy {

/// All that precedes the data. NumPy must have `dtype`.
std::string header(DType dtype, const Shape& shape);

bool has_magic(std::string_view file);

StoredTensor read(const InputFile& file);

}  // namespace shardrand::io::npy
