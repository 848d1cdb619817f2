#include "parse.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "options.hpp"

namespace shardrand::cli {
namespace {

using detail::is_one_of;
using detail::take_prefix;
constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view spaces = " \t\r\n";

[[noreturn]] void expected(std::string_view option, std::string_view what, std::string_view text) {
  refuse(option, "expected ", what, ", got \"", text, "\"");
}

struct Signed {
  bool negative;
  std::uint64_t magnitude;
};

std::optional<Signed> read_signed(std::string_view text) {
  text = trimmed(text);
  const bool negative = take_prefix(text, "-");
  if (!negative) take_prefix(text, "+");
  const int base = take_prefix(text, "0x") ? 16 : 10;
  std::string digits(text);
  digits.erase(std::remove(digits.begin(), digits.end(), '_'), digits.end());
  std::uint64_t magnitude = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, magnitude, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return Signed{negative && magnitude > 0, magnitude};
}

/// Splits at commas outside brackets. A comma may end the list.
std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += static_cast<int>(text[i] == '(' || text[i] == '[');
    depth -= static_cast<int>(text[i] == ')' || text[i] == ']');
    if (text[i] != ',' || depth != 0) continue;
    items.push_back(trimmed(text.substr(begin, i - begin)));
    begin = i + 1;
  }
  if (const auto last = trimmed(text.substr(begin)); !last.empty()) items.push_back(last);
  return items;
}

std::vector<std::string_view> split_at(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> items;
  for (std::size_t at = 0; (at = text.find(separator)) != npos;) {
    items.push_back(trimmed(text.substr(0, at)));
    text.remove_prefix(at + separator.size());
  }
  items.push_back(trimmed(text));
  return items;
}

/// Removes one pair of brackets or quotes that encloses all of `text`.
bool unwrap(std::string_view& text) {
  text = trimmed(text);
  if (text.size() < 2) return false;
  const std::string ends{text.front(), text.back()};
  if (!is_one_of(ends, {"()", "[]", "''", "\"\""})) return false;
  text = trimmed(text.substr(1, text.size() - 2));
  return true;
}

std::string_view unwrapped(std::string_view text) {
  while (unwrap(text)) {
  }
  return text;
}

/// The numbers after a placement's name: "0:2", "(0, 2)" or "(dim=0, sf=2)". The dim comes first.
std::vector<std::int64_t> placement_numbers(std::string_view option, std::string_view text) {
  const auto items = unwrap(text) ? split_at_commas(text) : split_at(text, ":");
  std::vector<std::int64_t> numbers;
  for (std::string_view item : items) {
    const std::vector<std::string_view> sides = split_at(item, "=");
    const bool named = sides.size() == 2 && is_one_of(sides[0], {"dim", "sf", "split_factor"});
    const auto number = read_signed(named ? sides[1] : item);
    if (!number) return {};
    numbers.insert(named && sides[0] == "dim" ? numbers.begin() : numbers.end(),
                   parse_integer(option, named ? sides[1] : item));
  }
  return numbers;
}

/// A DTensor's spec prints its placements with nothing between them: "RS(0)S(1)".
std::size_t first_placement_length(std::string_view text) {
  const std::size_t length = text.substr(0, 1) == "R" ? 1 : text.find(')') + 1;
  const bool another_follows = length > 0 && text.find_first_of("RSP_", length) == length;
  return another_follows ? length : text.size();
}

Placement parse_placement(std::string_view option, std::string_view item) {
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
  const std::vector<std::int64_t> numbers = placement_numbers(option, rest);
  if (!numbers.empty() && numbers[0] >= INT32_MIN && numbers[0] <= INT32_MAX) {
    const auto dim = static_cast<int>(numbers[0]);
    if (numbers.size() == 1 && is_one_of(name, {"s", "shard"})) return shard(dim);
    if (numbers.size() == 2 && is_one_of(name, {"ss", "_s", "_stridedshard", "stridedshard"})) {
      return strided_shard(dim, numbers[1]);
    }
  }
  expected(option, "R, P, S<dim>, SS<dim>:<split factor> or their PyTorch spellings", item);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), detail::lower_case);
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::int64_t parse_integer(std::string_view option, std::string_view text) {
  const auto number = read_signed(text);
  if (!number || number->magnitude - (number->negative ? 1 : 0) > INT64_MAX) {
    expected(option, "an integer from -2^63 to 2^63 - 1", text);
  }
  return static_cast<std::int64_t>(number->negative ? 0 - number->magnitude : number->magnitude);
}

std::uint64_t parse_unsigned(std::string_view option, std::string_view text) {
  const auto number = read_signed(text);
  if (!number || number->negative) expected(option, "an integer from 0 to 2^64 - 1", text);
  return number->magnitude;
}

std::uint64_t parse_seed(std::string_view option, std::string_view text) {
  const auto number = read_signed(text);
  if (!number || (number->negative && number->magnitude - 1 > INT64_MAX)) {
    expected(option, "an integer from -2^63 to 2^64 - 1", text);
  }
  return number->negative ? 0 - number->magnitude : number->magnitude;
}

double parse_real(std::string_view option, std::string_view text) {
  const std::string number(trimmed(text));
  char* end = nullptr;
  const double value = std::strtod(number.c_str(), &end);
  if (number.empty() || end != number.c_str() + number.size()) expected(option, "a number", text);
  return value;
}

std::vector<std::string_view> parse_list(std::string_view option, std::string_view text) {
  std::string_view rest = unwrapped(text);
  for (const std::string_view call : {"torch.size", "size", "torch.tensor", "tensor", "array"}) {
    if (!take_prefix(rest, call)) continue;
    if (!unwrap(rest)) expected(option, "a list in brackets", text);
    // Arguments such as dtype= follow the list.
    if (rest.substr(0, 1) == "[") rest = rest.substr(0, rest.rfind(']') + 1);
    rest = unwrapped(rest);
    break;
  }
  if (rest.find(',') != npos) return split_at_commas(rest);
  std::vector<std::string_view> items;
  while (!(rest = trimmed(rest)).empty()) {
    items.push_back(rest.substr(0, rest.find_first_of(spaces)));
    rest.remove_prefix(items.back().size());
  }
  return items;
}

Dims parse_dims(std::string_view option, std::string_view text) {
  std::string plain = lower_case(text);
  for (const std::string_view times : {"x", "×"}) {
    for (std::size_t at = 0; (at = plain.find(times, at)) != npos;)
      plain.replace(at, times.size(), ",");
  }
  if (!text.empty() && text.back() != ',' && plain.back() == ',') expected(option, "sizes", text);
  std::vector<std::int64_t> dims;
  for (const std::string_view item : parse_list(option, plain)) {
    // A leading zero is what is left of a thousands separator.
    if (!read_signed(item) || (item.size() > 1 && item[0] == '0')) {
      expected(option, "64-bit integers, like 4,1024 or 4x1024", text);
    }
    dims.push_back(parse_integer(option, item));
  }
  if (dims.size() > max_dims)
    refuse(option, "expected at most ", max_dims, " dims, got ", dims.size());
  return dims;
}

DType parse_dtype(std::string_view option, std::string_view text) {
  constexpr std::pair<std::string_view, DType> aliases[] = {
      {"float", DType::float32},      {"fp32", DType::float32},     {"f32", DType::float32},
      {"double", DType::float64},     {"fp64", DType::float64},     {"f64", DType::float64},
      {"half", DType::float16},       {"fp16", DType::float16},     {"f16", DType::float16},
      {"bf16", DType::bfloat16},      {"cfloat", DType::complex64}, {"chalf", DType::complex32},
      {"cdouble", DType::complex128}, {"long", DType::int64},       {"int", DType::int32},
      {"short", DType::int16}};
  const std::string lower = lower_case(unwrapped(text));
  std::string_view name = lower;
  for (const std::string_view module : {"torch.", "numpy.", "np."}) take_prefix(name, module);
  for (const auto& [alias, dtype] : aliases) {
    if (name == alias) return dtype;
  }
  std::string names;
  for (std::size_t i = 0; i < std::size(detail::dtype_facts); ++i) {
    if (name == detail::dtype_facts[i].name) return static_cast<DType>(i);
    names += (i == 0 ? "one of " : ", ") + std::string(detail::dtype_facts[i].name);
  }
  expected(option, names, text);
}

Math parse_math(std::string_view option, std::string_view text) {
  for (const Math math : {Math::gpu, Math::portable}) {
    if (lower_case(text) == to_string(math)) return math;
  }
  expected(option, "gpu or portable", text);
}

std::vector<Placement> parse_placements(std::string_view option, std::string_view text) {
  std::string_view list = trimmed(text);
  if (list.substr(0, 1) == "(" || list.substr(0, 1) == "[") unwrap(list);
  std::vector<Placement> placements;
  for (std::string_view item : split_at_commas(list)) {
    do {
      const std::size_t length = first_placement_length(item);
      placements.push_back(parse_placement(option, item.substr(0, length)));
      item.remove_prefix(length);
    } while (!item.empty());
  }
  return placements;
}

Subscript parse_subscript(std::string_view option, std::string_view text, const Shape& shape) {
  unwrap(text);  // once: [[0, 1]] would be a list of indices
  std::vector<std::string_view> items = split_at_commas(text);
  const auto dims = static_cast<std::size_t>(shape.size());
  auto gap = std::find(items.begin(), items.end(), "...");
  if (gap != items.end()) gap = items.erase(gap);
  if (items.size() > dims) {
    refuse(option, "expected at most one range for each dim of ", shape, ", got ", items.size());
  }
  items.insert(gap, dims - items.size(), ":");

  Subscript subscript;
  for (int dim = 0; dim < shape.size(); ++dim) {
    const std::string_view item = items[static_cast<std::size_t>(dim)];
    const std::vector<std::string_view> parts = split_at(item, ":");
    if (parts.size() > 3) expected(option, "START:STOP or START:STOP:STEP", item);
    Range& range = subscript.ranges.emplace_back();
    if (parts.size() == 1) {
      const std::int64_t index = parse_integer(option, item);
      if (index < -shape[dim] || index >= shape[dim]) {
        refuse(option, "expected an index below ", shape[dim], " for dim ", dim, ", got ", index);
      }
      range.start = index < 0 ? index + shape[dim] : index;
      range.stop = range.start + 1;
      continue;
    }
    if (!parts[0].empty()) range.start = parse_integer(option, parts[0]);
    if (!parts[1].empty()) range.stop = parse_integer(option, parts[1]);
    if (parts.size() == 3 && !parts[2].empty()) range.step = parse_integer(option, parts[2]);
    subscript.kept_dims.push_back(dim);
  }
  return subscript;
}

}  // namespace shardrand::cli
