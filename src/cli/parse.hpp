#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "shardrand/draw.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/shard.hpp"

// Option values, in their plain forms and as people paste them from Python. Each parser takes the
// option's name, for its error, and the text.
namespace shardrand::cli {

/// Decimal or 0x hexadecimal, with Python's underscores.
std::int64_t parse_integer(std::string_view option, std::string_view text);
std::uint64_t parse_unsigned(std::string_view option, std::string_view text);
/// From -2^63 to 2^64 - 1, wrapping as PyTorch's seeds do.
std::uint64_t parse_seed(std::string_view option, std::string_view text);
double parse_real(std::string_view option, std::string_view text);

/// The items of "a,b", "(a, b,)", "[a b]" or "name([a, b])".
std::vector<std::string_view> parse_list(std::string_view option, std::string_view text);
/// A list, or "2x3".
Dims parse_dims(std::string_view option, std::string_view text);

DType parse_dtype(std::string_view option, std::string_view text);
Math parse_math(std::string_view option, std::string_view text);
std::vector<Placement> parse_placements(std::string_view option, std::string_view text);

/// Python's subscript: ranges, single indices and one "...".
struct Subscript {
  std::vector<Range> ranges;
  std::vector<int> kept_dims;  // a single index drops its dim
};
Subscript parse_subscript(std::string_view option, std::string_view text, const Shape& shape);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

}  // namespace shardrand::cli
