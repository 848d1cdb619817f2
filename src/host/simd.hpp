#pragma once

#include "shardrand/detail/host/sampler.hpp"

namespace shardrand::detail::host {

/// For the best instruction set that this machine has.
Passes select_passes(const Sampler& sampler);

}  // namespace shardrand::detail::host
