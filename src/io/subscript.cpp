#include "io/subscript.hpp"

#include <algorithm>
#include <cstdint>

#include "io/numbers.hpp"
#include "io/text.hpp"

namespace shardrand::io {

Subscript parse_subscript(std::string_view subject, std::string_view text, const Shape& shape) {
  unwrap(text);  // once: [[0, 1]] would be a list of indices
  std::vector<std::string_view> items = split_at_commas(text);
  const auto dims = static_cast<std::size_t>(shape.size());
  auto gap = std::find(items.begin(), items.end(), "...");
  if (gap != items.end()) gap = items.erase(gap);
  if (items.size() > dims) {
    refuse(subject, "expected at most one range for each dim of ", shape, ", got ", items.size());
  }
  items.insert(gap, dims - items.size(), ":");

  Subscript subscript;
  for (int dim = 0; dim < shape.size(); ++dim) {
    const std::string_view item = items[static_cast<std::size_t>(dim)];
    const std::vector<std::string_view> parts = split_at(item, ":");
    if (parts.size() > 3) expected(subject, "START:STOP or START:STOP:STEP", item);
    Range& range = subscript.ranges.emplace_back();
    if (parts.size() == 1) {
      const std::int64_t index = parse_integer(subject, item);
      if (index < -shape[dim] || index >= shape[dim]) {
        refuse(subject, "expected an index below ", shape[dim], " for dim ", dim, ", got ", index);
      }
      range.start = index < 0 ? index + shape[dim] : index;
      range.stop = range.start + 1;
      continue;
    }
    if (!parts[0].empty()) range.start = parse_integer(subject, parts[0]);
    if (!parts[1].empty()) range.stop = parse_integer(subject, parts[1]);
    if (parts.size() == 3 && !parts[2].empty()) range.step = parse_integer(subject, parts[2]);
    subscript.kept_dims.push_back(dim);
  }
  return subscript;
}

}  // namespace shardrand::io
