#pragma once

#include <string>
#include <string_view>

#include "io/entry.hpp"

namespace shardrand::python {

/// Calls shardrand._archives, which needs the GIL. Destroy the entries with the GIL held.
io::Entries read_archive(std::string_view subject, const std::string& path);

}  // namespace shardrand::python
