#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "shardrand/shape.hpp"

// Numbers and lists of them, in their plain forms and as people paste them from Python.
namespace shardrand::io {

/// Both ends belong to it.
struct Span {
  std::uint64_t first, last;
};

/// Decimal or 0x hexadecimal, with Python's underscores; or exactly, like 1e6 or 2**20.
bool is_integer(std::string_view text);
std::int64_t parse_integer(std::string_view subject, std::string_view text);
std::uint64_t parse_unsigned(std::string_view subject, std::string_view text);
/// From -2^63 to 2^64 - 1, wrapping as PyTorch's seeds do.
std::uint64_t parse_seed(std::string_view subject, std::string_view text);
/// One seed, or Python's START:STOP.
Span parse_span(std::string_view subject, std::string_view text);
double parse_real(std::string_view subject, std::string_view text);

/// The items of "a,b", "(a, b,)", "[a b]" or "name([a, b])".
std::vector<std::string_view> parse_list(std::string_view subject, std::string_view text);
/// A list, or "2x3".
Dims parse_dims(std::string_view subject, std::string_view text);

}  // namespace shardrand::io
