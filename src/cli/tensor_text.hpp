#pragma once

#include <string>

#include "tensor.hpp"

namespace shardrand::cli {

/// What `print(tensor.cpu())` shows in PyTorch. Reads only the elements that appear.
std::string tensor_text(const Tensor& tensor);

}  // namespace shardrand::cli
