#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <memory>
#include <string>
#include <string_view>

#include "shardrand/dtype.hpp"
#include "shardrand/shape.hpp"

namespace shardrand::io {

/// A tensor in a file or in memory, which is read a piece at a time.
struct StoredTensor {
  DType dtype;
  Shape shape;
  Strides strides;  // they leave no gaps
  /// Copies `count` elements, in the order in which they are stored.
  std::function<void(std::int64_t first, std::int64_t count, void* out)> read;
};

/// `data` keeps its memory alive. The strides are in bytes, and may have gaps and repeats.
StoredTensor tensor_in_memory(DType dtype, const Shape& shape, const Strides& byte_strides,
                              const std::shared_ptr<const void>& data);
StoredTensor tensor_of_bytes(DType dtype, const Shape& shape, std::string row_major);

/// All of the tensor's bytes, in row-major order.
std::string row_major_bytes(const StoredTensor& tensor);

/// An open file. Errors about it name `subject`.
class InputFile {
 public:
  InputFile(std::string_view subject, std::shared_ptr<std::istream> stream);

  [[nodiscard]] const std::string& subject() const { return subject_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// The first `bytes`, or as many as the file has.
  [[nodiscard]] std::string head(std::uint64_t bytes) const;
  /// The row-major tensor between two positions. It refuses data of any other length.
  [[nodiscard]] StoredTensor tensor(DType dtype, const Shape& shape, std::uint64_t begin,
                                    std::uint64_t end) const;

 private:
  void read(std::uint64_t begin, std::uint64_t bytes, void* out) const;

  std::string subject_;
  std::shared_ptr<std::istream> stream_;
  std::uint64_t size_;
};

}  // namespace shardrand::io
