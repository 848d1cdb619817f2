#pragma once

#include <vector>

#include "identify/identify.hpp"

namespace shardrand::identify {

/// The effort of a search that is not given its ranges and has nothing to slow it down.
inline constexpr int full_effort = 33;

/// The requested ranges. Those that were left out grow until the regions hold about 2^`effort`
/// pairs of a seed and an offset. Every offset that ends a region is a multiple of 4.
std::vector<Region> regions_for(const Request& request, int effort);

inline double size_of(io::Span span) { return static_cast<double>(span.last - span.first) + 1; }

}  // namespace shardrand::identify
