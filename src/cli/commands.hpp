#pragma once

#include "options.hpp"
#include "runtime/distribution_table.hpp"

namespace shardrand::cli {

void run_distribution(const runtime::DistributionRow& row, const Options& options);
void run_randperm(const Options& options);
void run_host_distribution(const runtime::DistributionRow& row, const Options& options);
void run_host_randperm(const Options& options, DType dtype, const Shape& shape);
void run_key(const Options& options);
void run_plan(const Options& options);
void run_diff(const Options& options);
void run_identify(const Options& options);
void run_gpus(const Options& options);
void run_bench(const Options& given);
void run_verify(const Options& options);

}  // namespace shardrand::cli
