#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace shardrand::cli {

/// Keeps members in the order in which they were added.
using Json = nlohmann::ordered_json;

/// On one line, and in ASCII, so that no name can drive a terminal.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace shardrand::cli
