#pragma once

#include "frontend/reader.hpp"

namespace shardrand::cli {

/// The `shardrand` command. Returns 0, 2 for bad input, or 1 for a failure while running.
int run(int argc, const char* const* argv, const frontend::ArchiveReader& read_archive);

}  // namespace shardrand::cli
