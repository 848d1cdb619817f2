#pragma once

#include <string_view>
#include <vector>

#include "shardrand/shard.hpp"

namespace shardrand::io {

/// "R,P,S0,SS0:2", or any of the ways in which PyTorch prints placements.
std::vector<Placement> parse_placements(std::string_view subject, std::string_view text);

}  // namespace shardrand::io
