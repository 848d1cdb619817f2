#pragma once

#include <vector>

#include "frontend/identify/search.hpp"

namespace shardrand::frontend::identify {

/// The requested GPU, or else one of each vendor and wave in the catalog.
std::vector<Gpu> gpus_to_try(const Request& request);

/// Every call with the hit's seed that gives the whole tensor. Ranks can share their values, at
/// different offsets, so there may be several. Exact ones leave out those that are only close.
std::vector<Match> explain(const Specimen& tensor, const Request& request, const Search& search,
                           const Hit& hit);

}  // namespace shardrand::frontend::identify
