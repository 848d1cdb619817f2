#pragma once

#include <vector>

#include "identify/search.hpp"

namespace shardrand::identify {

/// The requested GPU, or else one of each vendor and wave in the catalog.
std::vector<Gpu> gpus_to_try(const Request& request);

/// Every call with the hit's seed that gives the whole tensor. Ranks can share their values, at
/// different offsets, so there may be several. Exact ones leave out those that are only close.
std::vector<Match> explain(const InputTensor& tensor, const Request& request, const Search& search,
                           const Hit& hit);

}  // namespace shardrand::identify
