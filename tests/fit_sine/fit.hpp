#pragma once

#include <cstdint>
#include <vector>

#include "shardrand/detail/values/sine_table.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/state.hpp"

namespace shardrand {

/// Derives the coefficients of NVIDIA's sine unit from the values of one float32 `torch.randn`
/// call. Throws unless exactly one row fits each segment. Reads nothing of the built-in table.
detail::SineTable fit_sine_table(const Gpu& gpu, const State& state,
                                 const std::vector<float>& normals);

}  // namespace shardrand
