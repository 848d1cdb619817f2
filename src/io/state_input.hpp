#pragma once

#include <string>

#include "io/choice.hpp"
#include "io/reader.hpp"
#include "shardrand/state.hpp"

// What `torch.cuda.get_rng_state()` or `get_rng_state_all()` returned, however it was kept.
namespace shardrand::io {

State choose_state(const Entries& entries, const Choice& choice);

/// `text` is a file's name, or a printout.
State parse_state(const std::string& text, const Choice& choice, const ArchiveReader& read_archive);

}  // namespace shardrand::io
