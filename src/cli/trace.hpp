#pragma once

#include <cstdint>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace shardrand::cli {

/// One draw of a trace. Unlike `Json`, it compares its members in any order.
using TraceLine = nlohmann::json;

/// Reads a trace of `shardrand.torch.mode`, a draw at a time. Errors name `subject`.
class Trace {
 public:
  Trace(std::string_view subject, const std::string& path)
      : subject_(subject), path_(path), file_(path) {}

  /// Returns null after the last draw.
  TraceLine next_draw();

 private:
  [[nodiscard]] TraceLine parse(const std::string& text) const;

  std::string_view subject_;
  std::string path_;
  std::ifstream file_;
  std::int64_t line_ = 0;
};

/// Null if the line lacks that member.
inline TraceLine member_of(const TraceLine& line, const char* name) {
  return line.value(name, TraceLine());
}

}  // namespace shardrand::cli
