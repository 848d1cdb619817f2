#include "npy.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

namespace shardrand::npy {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// What follows `'key':` in the header's dictionary, between two delimiters.
std::optional<std::string_view> field(std::string_view header, std::string_view key,
                                      std::string_view open, char close) {
  const std::size_t at = header.find("'" + std::string(key) + "':");
  if (at == std::string_view::npos) return std::nullopt;
  const std::size_t opened = header.find(open, at + key.size() + 3);
  if (opened == std::string_view::npos) return std::nullopt;
  const std::size_t begin = opened + open.size();
  const std::size_t end = header.find(close, begin);
  if (end == std::string_view::npos) return std::nullopt;
  return header.substr(begin, end - begin);
}

std::optional<Shape> parse_shape(std::string_view text) {
  std::vector<std::int64_t> sizes;
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(", "), text.size()));
    if (text.empty()) return Shape(sizes);
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), sizes.emplace_back());
    if (error != std::errc{} || sizes.size() > max_dims) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  }
}

std::optional<DType> parse_descriptor(std::string_view text) {
  for (std::size_t i = 0; i < std::size(detail::dtype_facts); ++i) {
    if (descriptor(static_cast<DType>(i)) == text) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> descriptor(DType dtype) {
  if (dtype == DType::bfloat16 || dtype == DType::complex32) return std::nullopt;
  constexpr std::string_view letters = "fcbui";  // in the order of detail::Family
  const char letter = letters[static_cast<std::size_t>(detail::facts(dtype).family)];
  return std::string{size_of(dtype) == 1 ? '|' : '<', letter} + std::to_string(size_of(dtype));
}

std::string header(DType dtype, const Shape& shape) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble = magic.size() + 4;
  std::string text = "{'descr': '" + descriptor(dtype).value() +
                     "', 'fortran_order': False, 'shape': " + to_string(shape) + ", }";
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ');
  text += '\n';
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size() & 0xFF) +
         static_cast<char>(text.size() >> 8) + text;
}

bool has_magic(std::string_view file) { return file.substr(0, magic.size()) == magic; }

Array parse(std::string_view subject, std::string_view file) {
  if (!has_magic(file) || file.size() < magic.size() + 6) {
    detail::refuse(subject, "expected a .npy file, got something else");
  }
  const std::size_t length_bytes = file[magic.size()] == 1 ? 2 : 4;
  std::size_t length = 0;
  for (std::size_t i = 0; i < length_bytes; ++i) {
    length |= std::size_t{static_cast<unsigned char>(file[magic.size() + 2 + i])} << 8 * i;
  }
  file.remove_prefix(magic.size() + 2 + length_bytes);
  const std::string_view dictionary = file.substr(0, length);
  const std::string_view data = file.substr(dictionary.size());

  const auto dtype = parse_descriptor(field(dictionary, "descr", "'", '\'').value_or(""));
  const auto shape = parse_shape(field(dictionary, "shape", "(", ')').value_or("?"));
  const auto fortran = field(dictionary, "fortran_order", "", 'e').value_or("");
  if (!dtype || !shape || (shape->size() > 1 && fortran.find("Fals") == std::string_view::npos)) {
    detail::refuse(subject, "expected a little-endian .npy array of numbers in C order, got an ",
                   "unreadable header");
  }
  if (data.size() % size_of(*dtype) != 0 ||
      data.size() / size_of(*dtype) != static_cast<std::size_t>(numel(*shape))) {
    detail::refuse(subject, "expected data for ", *dtype, " ", *shape, ", got ", data.size(),
                   " bytes");
  }
  return {*dtype, *shape, data};
}

}  // namespace shardrand::npy
