#include "deliver.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <utility>

#include "io/file_header.hpp"
#include "output_file.hpp"
#include "progress_bar.hpp"
#include "runtime/chunks.hpp"
#include "tensor_text.hpp"

namespace shardrand::cli {
namespace {

std::string as_lines(const Json& summary) {
  std::string text;
  for (const auto& [name, value] : summary.items()) {
    text += fmt::format("{:<14}{}\n", name,
                        value.is_string() ? value.get<std::string>() : json_text(value));
  }
  return text;
}

/// Streams the tensor to a file in bounded memory.
void save(const Tensor& tensor, const std::string& path) {
  const std::string header = io::file_header(path, tensor.dtype, tensor.shape);
  const std::size_t element = size_of(tensor.dtype);
  const auto count = static_cast<std::uint64_t>(numel(tensor.shape));
  OutputFile file(path, header.size() + count * element);
  file.write(header);
  const std::string size =
      fmt::format("{:.2f} GiB", static_cast<double>(count * element) * 0x1p-30);
  ProgressBar progress;
  std::string buffer;
  const auto most = static_cast<std::int64_t>((16 << 20) / element);
  for (runtime::Chunks chunk(tensor.shape, contiguous_strides(tensor.shape), most); chunk.next();) {
    buffer.resize(static_cast<std::size_t>(chunk.size()) * element);
    tensor.read(chunk.box(), buffer.data());
    file.write(buffer);
    progress.show(size,
                  static_cast<double>(chunk.first() + chunk.size()) / static_cast<double>(count));
  }
  file.commit();
}

}  // namespace

void check_output(const Options& options, const Tensor& tensor) {
  if (!options.has("output")) return;
  const std::string& path = options.text("output");
  if (path.empty()) refuse("output", "expected a file name, got none");
  io::file_header(path, tensor.dtype, tensor.shape);
  if (!is_descriptor(path)) io::require_harmless_output(path, tensor.dtype);
  for (const std::string_view input : {"key", "state"}) {
    std::error_code ignored;
    if (options.has(input) && std::filesystem::equivalent(path, options.text(input), ignored)) {
      refuse("output", "\"", path, "\" is the file of --", input, ", which would be lost");
    }
  }
  if (!is_standard_output(path) || options.has("dry-run")) return;
  if (options.has("json")) refuse("json", "cannot share standard output with --output ", path);
  if (isatty(STDOUT_FILENO) != 0) refuse("output", "expected a file or pipe, got a terminal");
}

Json summarise(const State& before, const Generator& after, const runtime::Exactness& exactness) {
  const Profile& profile = after.profile();
  return {{"seed", before.seed},
          {"offset", before.offset},
          {"next_offset", after.offset()},
          {"gpu", to_string(profile.gpu)},
          {"torch", to_string(profile.torch)},
          {"math", to_string(profile.math)},
          {"tolerance", or_null(exactness.tolerance)},
          {"inferred", exactness.inferred}};
}

void deliver(const Options& options, const Tensor& tensor, Json details) {
  Json summary = {{"shape", tensor.shape}, {"dtype", to_string(tensor.dtype)}};
  for (const auto& [name, value] : details.items()) summary[name] = std::move(value);
  const bool draws = !options.has("dry-run");
  if (draws && options.has("output")) save(tensor, options.text("output"));
  if (options.has("json")) {
    print(json_text(summary) + "\n");
  } else if (!draws) {
    print(as_lines(summary));
  } else if (!options.has("output")) {
    print(tensor_text(tensor));
  }
}

}  // namespace shardrand::cli
