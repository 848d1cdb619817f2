#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shardrand/error.hpp"
#include "shardrand/profile.hpp"

// What the parsers are made of. A parser takes the subject that its errors name, and the text.
namespace shardrand::io {

using detail::is_one_of;
using detail::refuse;
using detail::take_prefix;

inline constexpr std::string_view spaces = " \t\r\n";

/// Refuses `text`, which should have been `what`.
[[noreturn]] void expected(std::string_view subject, std::string_view what, std::string_view text);

inline bool is_among(char c, std::string_view choices) { return choices.find(c) != choices.npos; }
inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}
/// Removes any of the characters from the front of `text`.
void skip(std::string_view& text, std::string_view characters);

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// In lower case, with its dot.
std::string extension_of(std::string_view path);
/// With each character that a terminal would act on spelled as an escape, like \x1b.
std::string printable(std::string_view text);
/// Quoted, if a POSIX shell needs that.
std::string shell_word(std::string_view text);

/// Removes one pair of brackets or quotes that encloses all of `text`, and says if there was one.
bool unwrap(std::string_view& text);
/// Without any enclosing brackets and quotes.
std::string_view unwrapped(std::string_view text);

/// The items come trimmed.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separator);
/// Splits at commas outside brackets. A comma may end the list.
std::vector<std::string_view> split_at_commas(std::string_view text);

}  // namespace shardrand::io
