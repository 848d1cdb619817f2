#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "options.hpp"
#include "shardrand/distributions.hpp"
#include "shardrand/dtype.hpp"

namespace shardrand::cli {

using Distribution = std::variant<Uniform, Normal, RandInt, Random, Bernoulli, Geometric,
                                  Exponential, LogNormal, Cauchy, DropoutMask>;

struct OptionHelp {
  std::string_view name, value, help;  // a flag has no value
};

/// A subcommand that makes a Draw.
struct SamplerCommand {
  std::string_view name, help;
  DType default_dtype;
  bool takes_keys;
  std::vector<OptionHelp> parameters;
  Distribution (*read)(const Options& options);
};

const std::vector<SamplerCommand>& sampler_commands();

}  // namespace shardrand::cli
