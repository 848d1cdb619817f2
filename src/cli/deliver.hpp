#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "options.hpp"
#include "tensor.hpp"

namespace shardrand::cli {

/// What --json and --dry-run print: names, and their values in JSON.
using Summary = std::vector<std::pair<std::string_view, std::string>>;

inline std::string json_string(const std::string& text) { return '"' + text + '"'; }

/// The last check of the input: whatever fails after it is a failure while running.
void check_output(const Options& options, const Tensor& tensor);

/// Saves, summarises or prints, as the options ask. The summary gains the shape and dtype.
void deliver(const Options& options, const Tensor& tensor, Summary summary);

}  // namespace shardrand::cli
