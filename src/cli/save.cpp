#include "save.hpp"

#include <algorithm>
#include <vector>

#include "io/file_header.hpp"
#include "output_file.hpp"
#include "progress_bar.hpp"
#include "runtime/chunks.hpp"

namespace shardrand::cli {
namespace {

constexpr std::int64_t chunk_bytes = 16 << 20;

}  // namespace

void save(const Tensor& tensor, const std::string& path) {
  const std::string header = io::file_header(path, tensor.dtype, tensor.shape);
  const std::uint64_t size =
      static_cast<std::uint64_t>(numel(tensor.shape)) * size_of(tensor.dtype);
  OutputFile file(path, header.size() + size);
  file.write(header);
  if (size > 0) {
    const auto element_size = static_cast<std::int64_t>(size_of(tensor.dtype));
    std::vector<char> buffer(std::min<std::uint64_t>(size, chunk_bytes));
    ProgressBar progress(size, fmt::format("{:.2f} GiB", static_cast<double>(size) * 0x1p-30));
    runtime::Chunks chunk(tensor.shape, contiguous_strides(tensor.shape),
                          chunk_bytes / element_size);
    while (chunk.next()) {
      const auto bytes = static_cast<std::size_t>(chunk.size() * element_size);
      tensor.read(chunk.box(), buffer.data());
      file.write({buffer.data(), bytes});
      progress.add(bytes);
    }
  }
  file.commit();
}

}  // namespace shardrand::cli
