#pragma once

#include <string>
#include <vector>

#include "io/choice.hpp"
#include "io/reader.hpp"
#include "shardrand/keys.hpp"

namespace shardrand::io {

struct Keys {
  std::vector<Key> keys;
  Shape shape;  // () for one key
};

/// `text` is "SEED", "SEED,OFFSET", a printed key, or a file with uint64 keys whose last dim is 2.
Keys parse_keys(const std::string& text, const Choice& choice, const ArchiveReader& read_archive);

}  // namespace shardrand::io
