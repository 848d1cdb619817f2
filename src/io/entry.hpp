#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/stored_tensor.hpp"

namespace shardrand::io {

/// One tensor of a file.
struct Entry {
  enum class Form : std::uint8_t { array, printout, raw_bytes };

  /// The keys and list indices that lead to it, joined by dots. A lone tensor's is empty.
  std::string name;
  std::optional<StoredTensor> tensor;
  Form form = Form::array;
  /// What the entry is, if it is no tensor that we can read.
  std::string unreadable = {};  // NOLINT(readability-redundant-member-init)

  /// As much of the name as is safe to give to std::regex, which recurses.
  [[nodiscard]] std::string end_of_name() const {
    constexpr std::size_t longest = 200;
    return name.substr(name.size() > longest ? name.size() - longest : 0);
  }
};

using Entries = std::vector<Entry>;

inline std::string member_name(const std::string& parent, const std::string& key) {
  return parent.empty() || key.empty() ? parent + key : parent + "." + key;
}

}  // namespace shardrand::io
