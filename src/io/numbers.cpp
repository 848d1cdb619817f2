#include "io/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>

#include "io/text.hpp"

namespace shardrand::io {
namespace {

struct Signed {
  bool negative;
  std::uint64_t magnitude;
};

std::optional<std::uint64_t> read_digits(std::string_view text, int base = 10) {
  std::string digits(text);
  digits.erase(std::remove(digits.begin(), digits.end(), '_'), digits.end());
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, number, base);
  return result.ec == std::errc{} && result.ptr == end ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> times_power(std::optional<std::uint64_t> number,
                                         std::optional<std::uint64_t> base,
                                         std::optional<std::uint64_t> exponent) {
  if (!number || !base || !exponent || *exponent > 64) return std::nullopt;
  std::uint64_t product = *number;
  for (std::uint64_t i = 0; i < *exponent; ++i) {
    if (__builtin_mul_overflow(product, *base, &product)) return std::nullopt;
  }
  return product;
}

/// Whether 1.5e3 counts. A seed that is written so has most likely been rounded.
enum class Points : bool { refused, allowed };

std::optional<std::uint64_t> read_magnitude(std::string_view text, Points points) {
  if (take_prefix(text, "0x")) return read_digits(text, 16);
  if (const auto sides = split_at(text, "**"); sides.size() == 2) {
    return times_power(1, read_digits(sides[0]), read_digits(sides[1]));
  }
  const std::size_t mark = text.find_first_of("eE");
  if (mark == text.npos) return read_digits(text);
  std::string_view power = text.substr(mark + 1);
  take_prefix(power, "+");
  std::optional<std::uint64_t> exponent = read_digits(power);
  std::string digits(text.substr(0, mark));
  const std::size_t point = digits.find('.');
  if (point != digits.npos && points == Points::allowed && exponent) {
    digits.erase(digits.find_last_not_of('0') + 1).erase(point, 1);
    const auto decimals = std::count_if(digits.begin() + static_cast<std::ptrdiff_t>(point),
                                        digits.end(), [](char c) { return c != '_'; });
    *exponent -= static_cast<std::uint64_t>(decimals);  // a fraction wraps, and is refused
  }
  return times_power(read_digits(digits), 10, exponent);
}

std::optional<Signed> read_signed(std::string_view text, Points points = Points::allowed) {
  text = trimmed(text);
  const bool negative = take_prefix(text, "-");
  if (!negative) take_prefix(text, "+");
  const std::optional<std::uint64_t> magnitude = read_magnitude(text, points);
  if (!magnitude) return std::nullopt;
  return Signed{negative && *magnitude > 0, *magnitude};
}

/// Without the underscores that Python allows between digits.
std::string without_underscores(std::string_view text) {
  const auto is_digit = [&](std::size_t i) {
    return i < text.size() && text[i] >= '0' && text[i] <= '9';
  };
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '_' || !is_digit(i - 1) || !is_digit(i + 1)) plain += text[i];
  }
  return plain;
}

}  // namespace

bool is_integer(std::string_view text) { return read_signed(text).has_value(); }

std::int64_t parse_integer(std::string_view subject, std::string_view text) {
  const auto number = read_signed(text);
  if (!number || number->magnitude - (number->negative ? 1 : 0) > INT64_MAX) {
    expected(subject, "an integer from -2^63 to 2^63 - 1", text);
  }
  return static_cast<std::int64_t>(number->negative ? 0 - number->magnitude : number->magnitude);
}

std::uint64_t parse_unsigned(std::string_view subject, std::string_view text) {
  const auto number = read_signed(text, Points::refused);
  if (!number || number->negative) expected(subject, "an integer from 0 to 2^64 - 1", text);
  return number->magnitude;
}

std::uint64_t parse_seed(std::string_view subject, std::string_view text) {
  const auto number = read_signed(text, Points::refused);
  if (!number || (number->negative && number->magnitude - 1 > INT64_MAX)) {
    expected(subject, "an integer from -2^63 to 2^64 - 1", text);
  }
  return number->negative ? 0 - number->magnitude : number->magnitude;
}

Span parse_span(std::string_view subject, std::string_view text) {
  const std::vector<std::string_view> ends = split_at(text, ":");
  if (ends.size() == 1) return {parse_seed(subject, text), parse_seed(subject, text)};
  if (ends.size() > 2) expected(subject, "N or START:STOP", text);
  const std::uint64_t start = ends[0].empty() ? 0 : parse_unsigned(subject, ends[0]);
  if (ends[1].empty()) return {start, UINT64_MAX};
  const std::uint64_t stop = parse_unsigned(subject, ends[1]);
  if (stop <= start) expected(subject, "START:STOP, where STOP is greater and is left out", text);
  return {start, stop - 1};
}

double parse_real(std::string_view subject, std::string_view text) {
  const std::string number = without_underscores(trimmed(text));
  char* end = nullptr;
  const double value = std::strtod(number.c_str(), &end);
  if (number.empty() || end != number.c_str() + number.size()) expected(subject, "a number", text);
  return value;
}

std::vector<std::string_view> parse_list(std::string_view subject, std::string_view text) {
  std::string_view rest = unwrapped(text);
  for (const std::string_view call : {"torch.size", "size", "torch.tensor", "tensor", "array"}) {
    if (!take_prefix(rest, call)) continue;
    if (!unwrap(rest)) expected(subject, "a list in brackets", text);
    // Arguments such as dtype= follow the list.
    if (rest.substr(0, 1) == "[") rest = rest.substr(0, rest.rfind(']') + 1);
    rest = unwrapped(rest);
    break;
  }
  if (rest.find(',') != std::string_view::npos) return split_at_commas(rest);
  std::vector<std::string_view> items;
  while (!(rest = trimmed(rest)).empty()) {
    items.push_back(rest.substr(0, rest.find_first_of(spaces)));
    rest.remove_prefix(items.back().size());
  }
  return items;
}

Dims parse_dims(std::string_view subject, std::string_view text) {
  std::string plain = lower_case(text);
  for (const std::string_view times : {"x", "×"}) {
    for (std::size_t at = 0; (at = plain.find(times, at)) != std::string_view::npos;)
      plain.replace(at, times.size(), ",");
  }
  if (!text.empty() && text.back() != ',' && plain.back() == ',') expected(subject, "sizes", text);
  std::vector<std::int64_t> dims;
  for (const std::string_view item : parse_list(subject, plain)) {
    // A leading zero is what is left of a thousands separator.
    if (!is_integer(item) || (item.size() > 1 && item[0] == '0')) {
      expected(subject, "64-bit integers, like 4,1024 or 4x1024", text);
    }
    dims.push_back(parse_integer(subject, item));
  }
  if (dims.size() > max_dims)
    refuse(subject, "expected at most ", max_dims, " dims, got ", dims.size());
  return dims;
}

}  // namespace shardrand::io
