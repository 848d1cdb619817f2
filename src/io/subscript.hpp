#pragma once

#include <string_view>
#include <vector>

#include "shardrand/draw.hpp"

namespace shardrand::io {

struct Subscript {
  std::vector<Range> ranges;
  std::vector<int> kept_dims;  // a single index drops its dim
};

/// Python's subscript: ranges, single indices and one "...".
Subscript parse_subscript(std::string_view subject, std::string_view text, const Shape& shape);

}  // namespace shardrand::io
