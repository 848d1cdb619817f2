#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/entry.hpp"

// Picks one of a file's entries, by its name and never by its position.
namespace shardrand::io {

/// What the user said of the entry.
struct Choice {
  /// Its name, or that of a list or dictionary which holds it.
  std::optional<std::string> name = std::nullopt;
  /// The number in a name like "cuda:1" or "rank1", or in a list of states.
  std::optional<std::int64_t> device = std::nullopt;
  /// Whether a device could have been given. The CPU has none.
  bool has_devices = true;
};

/// Whether the user could mean an entry. A `perhaps` is taken only by name.
enum class Fit : std::uint8_t { no, perhaps, yes };

/// The one entry that could be meant, whose tensor can be read. If there are several or none, it
/// lists them and refuses. `what` says what was expected.
Entry choose(std::string_view subject, std::string_view what, Entries entries, const Choice& choice,
             const std::function<Fit(const Entry&)>& fit);

}  // namespace shardrand::io
