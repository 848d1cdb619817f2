#pragma once

#include <string>
#include <string_view>

#include "frontend/entry.hpp"

namespace shardrand::python {

/// Calls shardrand._archives, which needs the GIL. Destroy the entries with the GIL held.
frontend::Entries read_archive(std::string_view subject, const std::string& path);

}  // namespace shardrand::python
