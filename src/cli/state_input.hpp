#pragma once

#include <string_view>
#include <vector>

#include "shardrand/keys.hpp"
#include "shardrand/state.hpp"

// The options that may name a file: --state and --key.
namespace shardrand::cli {

/// From a file's contents, which may be raw, .npy or a printout.
State decode_state(std::string_view contents);
/// From a file's name, or the printed tensor itself.
State parse_state(std::string_view option, std::string_view text);

struct Keys {
  std::vector<Key> keys;
  Shape shape;  // () for one key
};

/// "SEED", "SEED,OFFSET", one printed key, or a uint64 .npy file whose last dim is 2.
Keys parse_keys(std::string_view option, std::string_view text);

}  // namespace shardrand::cli
