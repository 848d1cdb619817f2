#pragma once

#include <string_view>

#include "io/entry.hpp"

namespace shardrand::io {

/// What an entry is whose numbers break off.
inline constexpr const char* broken_printout = "a broken printout";

/// The lists of whole numbers in a log, in JSON, or in what Python printed. Each is named by the
/// keys and the words that lead to it, and by the rank that its line is tagged with.
Entries read_printout(std::string_view subject, std::string_view text);

}  // namespace shardrand::io
