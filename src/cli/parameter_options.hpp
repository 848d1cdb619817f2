#pragma once

#include <memory>
#include <vector>

#include "options.hpp"
#include "runtime/distribution_table.hpp"

// A distribution's parameters, as options.
namespace shardrand::cli {

std::vector<OptionHelp> parameter_options(const runtime::DistributionRow& row);
/// The options of every distribution, once each. The help says whose it is.
std::vector<OptionHelp> all_parameter_options();

std::unique_ptr<runtime::Distribution> read_distribution(const runtime::DistributionRow& row,
                                                         const Options& options);

}  // namespace shardrand::cli
