#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "commands.hpp"
#include "json.hpp"
#include "output_file.hpp"
#include "runtime/exactness.hpp"
#include "shardrand/profile.hpp"

namespace shardrand::cli {
namespace {

using detail::Inferred;
using detail::KnownGpu;

std::string without_separators(std::string_view name) {
  std::string joined;
  for (const std::string& word : detail::words_of_name(name)) joined += word;
  return joined;
}

/// The GPUs that `--gpu WORD` could mean, those whose name holds it, or all of a vendor's.
std::vector<KnownGpu> gpus_for(std::string_view word) {
  const std::vector<const KnownGpu*> meant = detail::gpus_matching(word);
  const std::string part = without_separators(word);
  const detail::GpuName name(word);
  const bool is_brand = name.chip.empty() && (name.says_nvidia || name.says_amd) &&
                        !detail::is_one_of(part, {"rtx", "gtx", "rx"});
  std::vector<KnownGpu> found;
  for (const KnownGpu& gpu : detail::known_gpus) {
    if (std::count(meant.begin(), meant.end(), &gpu) > 0 || (is_brand && name.allows(gpu)) ||
        without_separators(gpu.name).find(part) != std::string::npos) {
      found.push_back(gpu);
    }
  }
  return found;
}

bool is_inferred(const KnownGpu& gpu, Inferred size) {
  return gpu.inferred == size || gpu.inferred == Inferred::both;
}

Json as_json(const std::vector<KnownGpu>& gpus) {
  Json rows = Json::array();
  for (const KnownGpu& gpu : gpus) {
    rows.push_back({{"name", gpu.name},
                    {"vendor", to_string(gpu.vendor)},
                    {"multiprocessors", gpu.multiprocessors},
                    {"threads_per_multiprocessor", gpu.threads_per_multiprocessor},
                    {"wave", Gpu::named(gpu.name).wave()},
                    {"inferred", runtime::inferred_sizes(Gpu::named(gpu.name))}});
  }
  return rows;
}

std::string as_table(const std::vector<KnownGpu>& gpus) {
  const auto line = [](const auto&... cells) {
    return fmt::format("{:<24}{:<8}{:>4}{:<1}{:>11}{:<1}{:>8}\n", cells...);
  };
  std::string text = line("name", "vendor", "SMs", "", "threads/SM", "", "wave");
  bool any_inferred = false;
  for (const KnownGpu& gpu : gpus) {
    const auto mark = [&](Inferred size) { return is_inferred(gpu, size) ? "*" : ""; };
    text +=
        line(gpu.name, to_string(gpu.vendor), gpu.multiprocessors, mark(Inferred::count),
             gpu.threads_per_multiprocessor, mark(Inferred::threads), Gpu::named(gpu.name).wave());
    any_inferred = any_inferred || gpu.inferred != Inferred::none;
  }
  return text + (any_inferred ? "* inferred, and not read from a runtime\n" : "");
}

}  // namespace

void run_gpus(const Options& options) {
  const std::string word = options.has("word") ? options.text("word") : "";
  const std::vector<KnownGpu> gpus = gpus_for(word);
  if (options.has("json")) {
    print(json_text(as_json(gpus)) + "\n");
  } else if (!gpus.empty()) {
    print(as_table(gpus));
  }
  if (!gpus.empty()) return;
  throw std::runtime_error(
      fmt::format("no known GPU fits \"{}\". On that GPU, this prints its size: {}", word,
                  detail::how_to_print_gpu_size));
}

}  // namespace shardrand::cli
