#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/entry.hpp"

namespace shardrand::io::safetensors {

/// All that precedes the data of one entry, named "tensor". The format must have `dtype`.
std::string header(DType dtype, const Shape& shape);

/// How many bytes precede the data, if a file that starts so is of this format.
std::optional<std::uint64_t> header_size(std::string_view start);

Entries read(const InputFile& file);

}  // namespace shardrand::io::safetensors
