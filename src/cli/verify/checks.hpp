#pragma once

#include <fmt/format.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "instruments/device.hpp"

namespace shardrand::cli {

struct Check {
  std::string name;
  /// Says what it found to be right, or throws what it found to be wrong.
  std::function<std::string()> run;
};

/// Ends a check.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// All that this device can be checked for. It must outlive them.
std::vector<Check> checks_for(instruments::Device& device);

}  // namespace shardrand::cli
