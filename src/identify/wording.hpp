#pragma once

#include <array>
#include <string>

#include "identify/identify.hpp"

// What the command and Python both say about a result.
namespace shardrand::identify {

std::string to_string(Function function);
std::string to_string(Seeding seeding);
std::array<const char*, 2> parameter_names(Function function);

/// The name of the call's GPU, or its size if the catalog lacks it.
std::string gpu_of(const Match& match);
/// The command line that draws the tensor again.
std::string command_for(const Match& match, const Request& request);
/// What was searched in vain.
std::string why_no_match(const Result& result);

/// What `identify --json` prints, and what Python makes its matches from.
std::string json_of(const Result& result, const Request& request);

}  // namespace shardrand::identify
