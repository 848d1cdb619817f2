#pragma once

#include <string>
#include <string_view>
#include <vector>

// What `verify` draws, as pieces of the commands that draw it.
namespace shardrand::cli {

struct PublishedHash {
  std::string xxh128, command;
};

/// The rows of tests/compatibility/real_gpu_hashes.txt.
std::vector<PublishedHash> published_hashes();

/// Tensors and parts of them, which between them reach every path through the kernels.
extern const std::vector<std::string_view> common_layouts;

/// It is checked in every dtype that it takes, in each of its layouts, under each profile.
struct DistributionCase {
  std::string_view name, command;
  /// The dtypes, or "all", in which a vendor's GPU calls a function of its own that has no exact
  /// model. There its values need only be close to the CPU's.
  std::string_view close_on_nvidia, close_on_amd;
  /// Whether values are counts, of which a close one may be off by one.
  bool counts = false;
  const std::vector<std::string_view>* layouts = &common_layouts;
};

extern const std::vector<DistributionCase> verified_distributions;

/// Each holds so few threads that a small tensor takes several iterations.
extern const std::vector<std::string_view> verified_profiles;

/// A few blocks before the counter's first word carries.
inline constexpr std::string_view verified_state = "--seed 0x123456789abcdef1 --offset 17179869176";

}  // namespace shardrand::cli
