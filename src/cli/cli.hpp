#pragma once

#include "io/reader.hpp"

namespace shardrand::cli {

/// The `shardrand` command. Returns 0, 2 for bad input, or 1 for a failure while running.
int run(int argc, const char* const* argv, const io::ArchiveReader& read_archive);

}  // namespace shardrand::cli
