#pragma once

#include "options.hpp"
#include "samplers.hpp"

namespace shardrand::cli {

void run_sampler(const SamplerCommand& command, const Options& options);
void run_randperm(const Options& options);
void run_key(const Options& options);
void run_plan(const Options& options);
void run_gpus(const Options& options);

}  // namespace shardrand::cli
