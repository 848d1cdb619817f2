#pragma once

#include "json.hpp"
#include "options.hpp"
#include "runtime/exactness.hpp"
#include "shardrand/generator.hpp"
#include "tensor.hpp"

namespace shardrand::cli {

/// The last check of the input: whatever fails after it is a failure while running.
void check_output(const Options& options, const Tensor& tensor);

/// The summary of an op that a generator drew.
Json summarise(const State& before, const Generator& after, const runtime::Exactness& exactness);

/// Saves, summarises or prints, as the options ask. `details` is an object, whose members follow
/// the shape and dtype in the summary that --json and --dry-run print.
void deliver(const Options& options, const Tensor& tensor, Json details);

}  // namespace shardrand::cli
