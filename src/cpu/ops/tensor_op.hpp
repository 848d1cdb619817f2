#pragma once

#include "shardrand/detail/plan/plan.hpp"

namespace shardrand::detail {

/// Checks every input's value before it writes anything.
void run_tensor_op(int threads, const Plan& plan, const Inputs& inputs, const View& out);

}  // namespace shardrand::detail
