#pragma once

#include <string>

#include "shardrand/dtype.hpp"
#include "shardrand/shape.hpp"

namespace shardrand::io {

/// What precedes the data in the format that the path's extension names: .npy, .safetensors, or
/// else raw bytes. Refuses a dtype that the format lacks.
std::string file_header(const std::string& path, DType dtype, const Shape& shape);

/// Refuses a name that promises another format or dtype than the file would have, and an existing
/// file that holds what we could not have written, such as a checkpoint.
void require_harmless_output(const std::string& path, DType dtype);

}  // namespace shardrand::io
