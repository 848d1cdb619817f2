#include "io/stored_tensor.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/text.hpp"
#include "shardrand/detail/index/memory_order.hpp"

namespace shardrand::io {
namespace {

std::size_t bytes_in(DType dtype, std::int64_t count) {
  return static_cast<std::size_t>(count) * size_of(dtype);
}

Strides in_bytes(Strides strides, DType dtype) {
  for (int dim = 0; dim < strides.size(); ++dim) {
    strides[dim] *= static_cast<std::int64_t>(size_of(dtype));
  }
  return strides;
}

/// Reads the memory as if it had the strides `order`.
StoredTensor reordered(DType dtype, const Shape& shape, const Strides& order,
                       const Strides& byte_strides, const std::shared_ptr<const void>& data) {
  const bool is_in_order = in_bytes(order, dtype) == byte_strides;
  const auto read = [=](std::int64_t first, std::int64_t count, void* out) {
    const std::int64_t run = is_in_order ? count : 1;
    for (std::int64_t done = 0; done < count; done += run) {
      std::int64_t address = 0;
      for (int dim = 0; dim < shape.size(); ++dim) {
        address += (first + done) / order[dim] % shape[dim] * byte_strides[dim];
      }
      std::memcpy(static_cast<char*>(out) + bytes_in(dtype, done),
                  static_cast<const char*>(data.get()) + address, bytes_in(dtype, run));
    }
  };
  return {dtype, shape, order, read};
}

}  // namespace

StoredTensor tensor_in_memory(DType dtype, const Shape& shape, const Strides& byte_strides,
                              const std::shared_ptr<const void>& data) {
  return reordered(dtype, shape, detail::dense_strides(shape, byte_strides), byte_strides, data);
}

StoredTensor tensor_of_bytes(DType dtype, const Shape& shape, std::string row_major) {
  const auto bytes = std::make_shared<const std::string>(std::move(row_major));
  const Strides order = contiguous_strides(shape);
  return reordered(dtype, shape, order, in_bytes(order, dtype), {bytes, bytes->data()});
}

std::string row_major_bytes(const StoredTensor& tensor) {
  const auto& [dtype, shape, strides, read] = tensor;
  const auto stored = std::make_shared<std::string>(bytes_in(dtype, numel(shape)), '\0');
  read(0, numel(shape), stored->data());
  std::string bytes = *stored;
  reordered(dtype, shape, contiguous_strides(shape), in_bytes(strides, dtype),
            {stored, stored->data()})
      .read(0, numel(shape), bytes.data());
  return bytes;
}

InputFile::InputFile(std::string_view subject, std::shared_ptr<std::istream> stream)
    : subject_(subject),
      stream_(std::move(stream)),
      size_(static_cast<std::uint64_t>(stream_->seekg(0, std::ios::end).tellg())) {}

std::string InputFile::head(std::uint64_t bytes) const {
  std::string text(std::min(bytes, size_), '\0');
  read(0, text.size(), text.data());
  return text;
}

StoredTensor InputFile::tensor(DType dtype, const Shape& shape, std::uint64_t begin,
                               std::uint64_t end) const {
  double spanned = static_cast<double>(size_of(dtype));
  for (const std::int64_t size : shape) {
    spanned *= size < 0 ? 0x1p63 : static_cast<double>(std::max<std::int64_t>(size, 1));
    if (spanned >= 0x1p62) refuse(subject_, "expected a tensor's shape, got ", shape);
  }
  end = std::min(end, size_);
  const std::uint64_t found = end - std::min(begin, end);
  if (const std::uint64_t needed = bytes_in(dtype, numel(shape)); found != needed) {
    refuse(subject_, "expected data for ", dtype, " ", shape, ", got ", found, " bytes of ", needed,
           found < needed ? ": the file is truncated" : "");
  }
  return {dtype, shape, contiguous_strides(shape),
          [=, file = *this](std::int64_t first, std::int64_t count, void* out) {
            file.read(begin + bytes_in(dtype, first), bytes_in(dtype, count), out);
          }};
}

void InputFile::read(std::uint64_t begin, std::uint64_t bytes, void* out) const {
  stream_->seekg(static_cast<std::streamoff>(begin));
  if (stream_->read(static_cast<char*>(out), static_cast<std::streamsize>(bytes))) return;
  refuse(subject_, "cannot read ", bytes, " bytes at ", begin, ": the file has changed or failed");
}

}  // namespace shardrand::io
