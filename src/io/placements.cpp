#include "io/placements.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "io/numbers.hpp"
#include "io/text.hpp"

namespace shardrand::io {
namespace {

/// The numbers after a placement's name: "0:2", "(0, 2)" or "(dim=0, sf=2)". The dim comes first.
std::vector<std::int64_t> placement_numbers(std::string_view subject, std::string_view text) {
  const auto items = unwrap(text) ? split_at_commas(text) : split_at(text, ":");
  std::vector<std::int64_t> numbers;
  for (std::string_view item : items) {
    const std::vector<std::string_view> sides = split_at(item, "=");
    const bool named = sides.size() == 2 && is_one_of(sides[0], {"dim", "sf", "split_factor"});
    const std::string_view number = named ? sides[1] : item;
    if (!is_integer(number)) return {};
    numbers.insert(named && sides[0] == "dim" ? numbers.begin() : numbers.end(),
                   parse_integer(subject, number));
  }
  return numbers;
}

/// A DTensor's spec prints its placements with nothing between them: "RS(0)S(1)".
std::size_t first_placement_length(std::string_view text) {
  const std::size_t length = text.substr(0, 1) == "R" ? 1 : text.find(')') + 1;
  const bool another_follows = length > 0 && text.find_first_of("RSP_", length) == length;
  return another_follows ? length : text.size();
}

Placement parse_placement(std::string_view subject, std::string_view item) {
  const std::string lower = lower_case(unwrapped(item));
  const std::size_t name_end = std::min(lower.find_first_of("(-+0123456789 "), lower.size());
  std::string_view name = std::string_view(lower).substr(0, name_end);
  name.remove_prefix(name.rfind('.') + 1);  // a module path
  const std::string_view rest = trimmed(std::string_view(lower).substr(name_end));

  if (is_one_of(name, {"r", "replicate"}) && unwrapped(rest).empty()) return replicate();
  if (is_one_of(name, {"p", "partial", "_partial"}) &&
      (rest.empty() || (rest.front() == '(' && rest.find(')') == rest.size() - 1))) {
    return partial();
  }
  const std::vector<std::int64_t> numbers = placement_numbers(subject, rest);
  if (!numbers.empty() && numbers[0] >= INT32_MIN && numbers[0] <= INT32_MAX) {
    const auto dim = static_cast<int>(numbers[0]);
    if (numbers.size() == 1 && is_one_of(name, {"s", "shard"})) return shard(dim);
    if (numbers.size() == 2 && is_one_of(name, {"ss", "_s", "_stridedshard", "stridedshard"})) {
      return strided_shard(dim, numbers[1]);
    }
  }
  expected(subject, "R, P, S<dim>, SS<dim>:<split factor> or their PyTorch spellings", item);
}

}  // namespace

std::vector<Placement> parse_placements(std::string_view subject, std::string_view text) {
  std::string_view list = trimmed(text);
  if (list.substr(0, 1) == "(" || list.substr(0, 1) == "[") unwrap(list);
  std::vector<Placement> placements;
  for (std::string_view item : split_at_commas(list)) {
    do {
      const std::size_t length = first_placement_length(item);
      placements.push_back(parse_placement(subject, item.substr(0, length)));
      item.remove_prefix(length);
    } while (!item.empty());
  }
  return placements;
}

}  // namespace shardrand::io
