#pragma once

#include <string>
#include <string_view>

#include "frontend/stored_tensor.hpp"

// NumPy's .npy format.
namespace shardrand::frontend::npy {

/// All that precedes the data. NumPy must have `dtype`.
std::string header(DType dtype, const Shape& shape);

bool has_magic(std::string_view file);

StoredTensor read(const InputFile& file);

}  // namespace shardrand::frontend::npy
