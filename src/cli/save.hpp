#pragma once

#include <string>

#include "tensor.hpp"

namespace shardrand::cli {

/// What precedes the data in the format that the path's extension names. Refuses a dtype that the
/// format lacks.
std::string file_header(const std::string& path, DType dtype, const Shape& shape);

/// Streams the tensor to a file in bounded memory, with a progress bar on a terminal.
void save(const Tensor& tensor, const std::string& path);

}  // namespace shardrand::cli
