#include "deliver.hpp"

#include <unistd.h>

#include <algorithm>

#include "common_options.hpp"
#include "output_file.hpp"
#include "save.hpp"
#include "tensor_text.hpp"

namespace shardrand::cli {
namespace {

std::string as_json(const Summary& summary) {
  std::vector<std::string> members;
  for (const auto& [name, value] : summary)
    members.push_back(fmt::format("\"{}\": {}", name, value));
  return fmt::format("{{{}}}\n", fmt::join(members, ", "));
}

std::string as_lines(const Summary& summary) {
  std::string text;
  for (const auto& [name, value] : summary) text += fmt::format("{:<14}{}\n", name, value);
  text.erase(std::remove(text.begin(), text.end(), '"'), text.end());
  return text;
}

}  // namespace

void check_output(const Options& options, const Tensor& tensor) {
  if (!options.has("output")) return;
  const std::string& path = options.text("output");
  if (path.empty()) refuse("output", "expected a file name, got none");
  file_header(path, tensor.dtype, tensor.shape);
  if (!is_standard_output(path) || options.has("dry-run")) return;
  if (options.has("json")) refuse("json", "cannot share standard output with --output ", path);
  if (isatty(STDOUT_FILENO) != 0) refuse("output", "expected a file or pipe, got a terminal");
}

void deliver(const Options& options, const Tensor& tensor, Summary summary) {
  summary.insert(summary.begin(), {{"shape", json_list(tensor.shape)},
                                   {"dtype", json_string(to_string(tensor.dtype))}});
  const bool draws = !options.has("dry-run");
  if (draws && options.has("output")) save(tensor, options.text("output"));
  if (options.has("json")) {
    print(as_json(summary));
  } else if (!draws) {
    print(as_lines(summary));
  } else if (!options.has("output")) {
    print(tensor_text(tensor));
  }
}

}  // namespace shardrand::cli
