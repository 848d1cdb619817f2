#include "io/npy.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <vector>

#include "io/dtypes.hpp"
#include "io/text.hpp"

namespace shardrand::io::npy {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// Removes the next key or value from the text of a Python dictionary.
std::string_view take_literal(std::string_view& text) {
  constexpr std::string_view separators = ":,} \t\r\n";
  skip(text, separators);
  std::size_t length = 0;
  for (int depth = 0; length < text.size(); ++length) {
    const char c = text[length];
    if (depth == 0 && is_among(c, separators)) break;
    if (is_among(c, "([{")) ++depth;
    if (is_among(c, ")]}")) --depth;
    if (is_among(c, "'\"")) length = std::min(text.find(c, length + 1), text.size() - 1);
  }
  const std::string_view literal = text.substr(0, length);
  text.remove_prefix(length);
  return literal;
}

std::string_view string_in(std::string_view literal) {
  take_prefix(literal, "u");  // Python 2's mark of a Unicode string
  return unwrapped(literal);
}

/// The literal that each key has.
std::map<std::string_view, std::string_view> read_dictionary(std::string_view text) {
  skip(text, "{ \t\r\n");
  std::map<std::string_view, std::string_view> literals;
  while (!text.empty()) {
    const std::string_view key = string_in(take_literal(text));
    literals.emplace(key, take_literal(text));
  }
  return literals;
}

std::optional<Shape> read_shape(std::string_view tuple) {
  if (!unwrap(tuple)) return std::nullopt;
  std::vector<std::int64_t> sizes;
  // Python 2 ends a long integer with an L.
  for (skip(tuple, ", "); !tuple.empty(); skip(tuple, ", L")) {
    const auto [end, error] =
        std::from_chars(tuple.data(), tuple.data() + tuple.size(), sizes.emplace_back());
    if (error != std::errc{} || sizes.size() > max_dims) return std::nullopt;
    tuple.remove_prefix(static_cast<std::size_t>(end - tuple.data()));
  }
  return Shape(sizes);
}

/// The descriptor's mark of byte order is optional.
std::optional<DType> read_dtype(std::string_view descriptor) {
  skip(descriptor, "<>=|");
  for (const DTypeRow& row : dtype_table) {
    if (!row.npy.empty() && row.npy.substr(1) == descriptor) return row.dtype;
  }
  return std::nullopt;
}

Dims reversed(const Dims& dims) {
  return std::vector<std::int64_t>(std::reverse_iterator(dims.end()),
                                   std::reverse_iterator(dims.begin()));
}

StoredTensor byte_swapped(StoredTensor tensor) {
  const std::size_t size = size_of(tensor.dtype);
  const std::size_t part = size_of(detail::facts(tensor.dtype).part);
  tensor.read = [=, read = tensor.read](std::int64_t first, std::int64_t count, void* out) {
    read(first, count, out);
    auto* const bytes = static_cast<char*>(out);
    for (std::size_t i = 0; i < static_cast<std::size_t>(count) * size; i += part) {
      std::reverse(bytes + i, bytes + i + part);
    }
  };
  return tensor;
}

}  // namespace

std::string header(DType dtype, const Shape& shape) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble = magic.size() + 4;
  std::string text = "{'descr': '" + std::string(row_of(dtype).npy) +
                     "', 'fortran_order': False, 'shape': " + to_string(shape) + ", }";
  text.append(alignment - 1 - (preamble + text.size()) % alignment, ' ');
  text += '\n';
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size() & 0xFF) +
         static_cast<char>(text.size() >> 8) + text;
}

bool has_magic(std::string_view file) { return file.substr(0, magic.size()) == magic; }

StoredTensor read(const InputFile& file) {
  const std::string start = file.head(1 << 16);
  const std::string_view head = start;
  const std::size_t length_bytes = head.size() > magic.size() && head[magic.size()] == 1 ? 2 : 4;
  const std::size_t preamble = magic.size() + 2 + length_bytes;
  std::size_t length = 0;
  for (std::size_t i = 0; i < length_bytes && head.size() >= preamble; ++i) {
    length |= std::size_t{static_cast<unsigned char>(head[magic.size() + 2 + i])} << 8 * i;
  }
  if (file.size() < preamble + length) {
    refuse(file.subject(), "expected a whole .npy header, got ", file.size(),
           " bytes: it is truncated");
  }
  const std::string_view dictionary = head.substr(preamble, length);

  auto literals = read_dictionary(dictionary);
  const std::string_view descriptor = string_in(literals["descr"]);
  const std::optional<DType> dtype = read_dtype(descriptor);
  const std::optional<Shape> shape = read_shape(literals["shape"]);
  const std::string_view is_fortran = literals["fortran_order"];
  if (descriptor == "|O") {
    refuse(file.subject(), "expected a .npy array of numbers, got one of pickled objects; save ",
           "the array by itself, or use numpy.savez");
  }
  // With fewer than two dims, Fortran's order is C's.
  if (!dtype || !shape || (shape->size() > 1 && !is_one_of(is_fortran, {"False", "True"}))) {
    refuse(file.subject(), "expected a .npy array of numbers, got an unreadable header: ",
           trimmed(dictionary.substr(0, 100)));
  }
  StoredTensor tensor = file.tensor(*dtype, *shape, preamble + length, file.size());
  if (is_fortran == "True") tensor.strides = reversed(contiguous_strides(reversed(*shape)));
  return descriptor[0] == '>' ? byte_swapped(tensor) : tensor;
}

}  // namespace shardrand::io::npy
