#include "save.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <vector>

#include "npy.hpp"
#include "options.hpp"
#include "output_file.hpp"
#include "parse.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written straight from memory");

namespace shardrand::cli {
namespace {

constexpr std::int64_t chunk_bytes = 16 << 20;

std::string safetensors_type(DType dtype) {
  if (dtype == DType::boolean) return "BOOL";
  if (dtype == DType::bfloat16) return "BF16";
  if (dtype == DType::complex32 || dtype == DType::complex128) {
    refuse("output", "safetensors has no ", dtype, "; use a raw file",
           dtype == DType::complex128 ? " or .npy" : "");
  }
  constexpr std::string_view letters = "FCBUI";  // in the order of detail::Family
  return fmt::format("{}{}", letters[static_cast<std::size_t>(detail::facts(dtype).family)],
                     8 * size_of(dtype));
}

std::uint64_t data_size(DType dtype, const Shape& shape) {
  return static_cast<std::uint64_t>(numel(shape)) * size_of(dtype);
}

std::string safetensors_header(DType dtype, const Shape& shape) {
  std::string json =
      fmt::format(R"({{"tensor":{{"dtype":"{}","shape":[{}],"data_offsets":[0,{}]}}}})",
                  safetensors_type(dtype), fmt::join(shape, ","), data_size(dtype, shape));
  json.append((8 - json.size() % 8) % 8, ' ');
  const std::uint64_t length = json.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + json;
}

class ProgressBar {
 public:
  explicit ProgressBar(std::uint64_t total) : total_(static_cast<double>(total)) {}
  ~ProgressBar() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void add(std::uint64_t bytes) {
    done_ += static_cast<double>(bytes);
    if (!on_terminal_ || Clock::now() < next_update_) return;
    constexpr int width = 30;
    const std::string bar(static_cast<std::size_t>(width * done_ / total_), '#');
    std::fputs(fmt::format("\r[{:{}}] {:3.0f}% of {:.2f} GiB", bar, width, 100 * done_ / total_,
                           total_ * 0x1p-30)
                   .c_str(),
               stderr);
    shown_ = true;
    next_update_ = Clock::now() + std::chrono::milliseconds(100);
  }

 private:
  using Clock = std::chrono::steady_clock;

  double total_;
  double done_ = 0;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point next_update_ = Clock::now() + std::chrono::milliseconds(250);
};

/// Cuts a tensor that is not empty into boxes that follow each other in row-major order.
template <class Visit>
void for_each_chunk(const Shape& shape, std::int64_t limit, std::vector<Range>& box, int dim,
                    std::int64_t elements, const Visit& visit) {
  if (elements <= limit) return visit(elements);
  Range& range = box[static_cast<std::size_t>(dim)];
  const std::int64_t row = elements / shape[dim];
  const std::int64_t rows = std::max<std::int64_t>(limit / row, 1);
  for (std::int64_t start = 0; start < shape[dim]; start += rows) {
    const std::int64_t count = std::min(rows, shape[dim] - start);
    range = {start, start + count};
    for_each_chunk(shape, limit, box, dim + 1, count * row, visit);
  }
  range = {0, shape[dim]};
}

}  // namespace

std::string file_header(const std::string& path, DType dtype, const Shape& shape) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension == ".safetensors") return safetensors_header(dtype, shape);
  if (extension != ".npy") return "";
  if (!npy::descriptor(dtype)) {
    refuse("output", "NumPy has no ", dtype, "; use ",
           dtype == DType::bfloat16 ? ".safetensors or " : "", "a raw file such as .bin");
  }
  return npy::header(dtype, shape);
}

void save(const Tensor& tensor, const std::string& path) {
  const std::string header = file_header(path, tensor.dtype, tensor.shape);
  const std::uint64_t size = data_size(tensor.dtype, tensor.shape);
  OutputFile file(path, header.size() + size);
  file.write(header);
  if (size > 0) {
    const auto element_size = static_cast<std::int64_t>(size_of(tensor.dtype));
    std::vector<char> buffer(std::min<std::uint64_t>(size, chunk_bytes));
    std::vector<Range> box = whole_box(tensor.shape);
    ProgressBar progress(size);
    for_each_chunk(tensor.shape, chunk_bytes / element_size, box, 0, numel(tensor.shape),
                   [&](std::int64_t elements) {
                     const auto bytes = static_cast<std::size_t>(elements * element_size);
                     tensor.read(box, buffer.data());
                     file.write({buffer.data(), bytes});
                     progress.add(bytes);
                   });
  }
  file.commit();
}

}  // namespace shardrand::cli
