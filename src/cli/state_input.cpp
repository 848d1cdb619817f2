#include "state_input.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>

#include "npy.hpp"
#include "options.hpp"
#include "parse.hpp"

namespace shardrand::cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::string read_file(std::string_view option, std::string_view path, std::size_t limit) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(std::string(path).c_str(), "rb"));
  std::string contents;
  char buffer[1 << 12];
  while (file && contents.size() <= limit) {
    const std::size_t count = std::fread(buffer, 1, sizeof buffer, file.get());
    if (count == 0) break;
    contents.append(buffer, count);
  }
  if (!file || std::ferror(file.get()) != 0) {
    refuse(option, "cannot read \"", path, "\": ", std::strerror(errno));
  }
  if (contents.size() > limit) {
    refuse(option, "expected a file of at most ", limit, " bytes, got more in \"", path, "\"");
  }
  return contents;
}

/// ASCII text without the byte order mark, and the UTF-16 padding, that Windows tools add.
std::string without_encoding(std::string_view contents) {
  const bool is_utf16 =
      detail::take_prefix(contents, "\xFF\xFE") || detail::take_prefix(contents, "\xFE\xFF");
  detail::take_prefix(contents, "\xEF\xBB\xBF");
  std::string text(contents);
  if (is_utf16) text.erase(std::remove(text.begin(), text.end(), '\0'), text.end());
  return text;
}

bool is_printed_list(std::string_view text) {
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r'); };
  text = trimmed(text);
  return text.find('[') != std::string_view::npos && (text.back() == ']' || text.back() == ')') &&
         std::all_of(text.begin(), text.end(), is_text);
}

State decode_printed(std::string_view text) {
  if (text.find("...") != std::string_view::npos) {
    refuse("state", "expected all 16 bytes of torch.cuda.get_rng_state(), got an abridged tensor, ",
           "which is how a CPU Mersenne Twister state prints");
  }
  std::vector<std::uint8_t> bytes;
  for (const std::string_view item : parse_list("state", text)) {
    const std::int64_t byte = parse_integer("state", item);
    if (byte < 0 || byte > UINT8_MAX) refuse("state", "expected bytes from 0 to 255, got ", byte);
    bytes.push_back(static_cast<std::uint8_t>(byte));
  }
  return State::from_bytes(bytes.data(), bytes.size());
}

}  // namespace

State decode_state(std::string_view contents) {
  if (contents.size() > sizeof(State) && npy::has_magic(contents)) {
    const npy::Array array = npy::parse("state", contents);
    if (array.dtype != DType::uint8) refuse("state", "expected uint8, got ", array.dtype);
    return State::from_bytes(array.data.data(), array.data.size());
  }
  if (contents.size() > sizeof(State) && contents.substr(0, 4) == "PK\3\4") {
    refuse("state", "expected raw bytes or a .npy file, got an archive such as torch.save ",
           "writes; use state.numpy().tofile(path)");
  }
  const std::string text = without_encoding(contents);
  if (is_printed_list(text)) return decode_printed(text);
  // Or 8 or 16 characters would pass for raw bytes.
  if (!text.empty() &&
      text.find_first_not_of("0123456789abcdefx-,() \t\r\n") == std::string::npos) {
    refuse("state", "expected raw bytes or a printed tensor, got other text; a number is a --seed");
  }
  return State::from_bytes(contents.data(), contents.size());
}

State parse_state(std::string_view option, std::string_view text) {
  return is_printed_list(text) ? decode_printed(text)
                               : decode_state(read_file(option, text, 1 << 20));
}

Keys parse_keys(std::string_view option, std::string_view text) {
  if (text.size() < 4 || lower_case(text.substr(text.size() - 4)) != ".npy") {
    const std::vector<std::string_view> fields = parse_list(option, text);
    if (fields.empty() || fields.size() > 2) {
      refuse(option, "expected SEED, SEED,OFFSET or a .npy file, got \"", text, "\"");
    }
    const std::uint64_t offset = fields.size() == 2 ? parse_unsigned(option, fields[1]) : 0;
    return {{Key{parse_unsigned(option, fields[0]), offset}}, {}};
  }
  const std::string file = read_file(option, text, 1 << 25);
  const npy::Array array = npy::parse(option, file);
  if (array.dtype != DType::uint64 || array.shape.size() == 0 || array.shape.end()[-1] != 2) {
    refuse(option, "expected uint64 keys whose last dim is 2, got ", array.dtype, " ", array.shape);
  }
  Keys batch{std::vector<Key>(array.data.size() / sizeof(Key)),
             std::vector<std::int64_t>(array.shape.begin(), array.shape.end() - 1)};
  std::copy(array.data.begin(), array.data.end(), reinterpret_cast<char*>(batch.keys.data()));
  return batch;
}

}  // namespace shardrand::cli
