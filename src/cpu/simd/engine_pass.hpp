#pragma once

#include "shardrand/detail/plan/plan.hpp"

namespace shardrand::detail {

/// Applies a function that is over lanes, in place, to an InputList of its `Real`.
using EnginePass = void (*)(const void* function, const PhiloxState& start, void* list);

/// For the best instruction set that this machine has. It is null where that has no vectors with
/// a fused multiply-add, or the function is not over lanes.
EnginePass select_engine_pass(const AnyFunction& function);

}  // namespace shardrand::detail
