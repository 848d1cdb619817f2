#pragma once

#include <string>

#include "io/choice.hpp"
#include "io/reader.hpp"
#include "shardrand/host.hpp"
#include "shardrand/state.hpp"

// What `torch.cuda.get_rng_state()` or `get_rng_state_all()` returned, however it was kept.
namespace shardrand::io {

State choose_state(const Entries& entries, const Choice& choice);
/// Likewise for what `torch.get_rng_state()` returned.
HostState choose_host_state(const Entries& entries, const Choice& choice);

/// `text` is a file's name, or a printout.
Entries state_entries(const std::string& text, const ArchiveReader& read_archive);

}  // namespace shardrand::io
