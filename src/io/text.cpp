#include "io/text.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

namespace shardrand::io {

void expected(std::string_view subject, std::string_view what, std::string_view text) {
  refuse(subject, "expected ", what, ", got \"", text, "\"");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), detail::lower_case);
  return lower;
}

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string_view trimmed(std::string_view text) {
  skip(text, spaces);
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string extension_of(std::string_view path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

std::string printable(std::string_view text) {
  // These are UTF-8's second set of controls, and the marks that turn text round.
  constexpr std::string_view ranges[][2] = {{{"\0", 1}, "\x1f"},
                                            {"\x7f", "\x7f"},
                                            {"\xc2\x80", "\xc2\x9f"},
                                            {"\xe2\x80\xa8", "\xe2\x80\xae"},
                                            {"\xe2\x81\xa6", "\xe2\x81\xa9"}};
  std::string shown;
  for (std::size_t i = 0, escaped_until = 0; i < text.size(); ++i) {
    for (const auto& [first, last] : ranges) {
      const std::string_view next = text.substr(i, first.size());
      if (next >= first && next <= last) escaped_until = i + next.size();
    }
    const auto byte = static_cast<unsigned char>(text[i]);
    constexpr const char* hex = "0123456789abcdef";
    shown += i < escaped_until ? std::string{'\\', 'x', hex[byte / 16], hex[byte % 16]}
                               : std::string{text[i]};
  }
  return shown;
}

std::string shell_word(std::string_view text) {
  bool is_plain = !text.empty();
  std::string quoted = "'";
  for (const char c : text) {
    is_plain =
        is_plain && (std::isalnum(static_cast<unsigned char>(c)) != 0 || is_among(c, "+,-./:=_"));
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  }
  return is_plain ? std::string(text) : quoted + "'";
}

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

std::vector<std::string_view> split_at(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> items;
  for (std::size_t at = 0; (at = text.find(separator)) != std::string_view::npos;) {
    items.push_back(trimmed(text.substr(0, at)));
    text.remove_prefix(at + separator.size());
  }
  items.push_back(trimmed(text));
  return items;
}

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

}  // namespace shardrand::io
