#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/entry.hpp"

// Turns any file that we support into named entries. Its contents decide its format.
namespace shardrand::io {

/// Reads what `torch.save`, `numpy.savez` and `pickle` write, which takes Python.
using ArchiveReader = std::function<Entries(std::string_view subject, const std::string& path)>;

/// Whether a file that starts so is for an ArchiveReader.
bool is_archive(std::string_view head);

/// Reads a .npy or safetensors file, text that holds printed tensors, or a state's raw bytes.
Entries read_entries(const InputFile& file);

/// Reads those or an archive, from a file or a pipe. Errors name `subject`.
Entries read_entries(std::string_view subject, const std::string& path,
                     const ArchiveReader& read_archive);

}  // namespace shardrand::io
