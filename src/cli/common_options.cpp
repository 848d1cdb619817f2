#include "common_options.hpp"

#include <string>

#include "io/numbers.hpp"
#include "io/placements.hpp"
#include "io/state_input.hpp"
#include "io/text.hpp"

namespace shardrand::cli {
namespace {

/// It stands for all of NVIDIA's, where their sizes make no difference.
constexpr std::string_view default_gpu = "h100-sxm";

}  // namespace

Math parse_math(std::string_view subject, std::string_view text) {
  for (const Math math : {Math::gpu, Math::portable}) {
    if (io::lower_case(text) == to_string(math)) return math;
  }
  io::expected(subject, "gpu or portable", text);
}

HostCpu parse_host(std::string_view subject, std::string_view text) {
  for (const HostCpu cpu : {HostCpu::x86, HostCpu::arm}) {
    if (io::lower_case(io::trimmed(text)) == to_string(cpu)) return cpu;
  }
  io::expected(subject, "x86 or arm", text);
}

Profile read_profile(const Options& options) {
  return {Gpu::named(options.has("gpu") ? io::trimmed(options.text("gpu")) : default_gpu),
          options.has("torch") ? Torch::named(io::trimmed(options.text("torch"))) : Torch{},
          options.get("math", parse_math, Math::gpu)};
}

void require_gpu_if(bool depends_on_it, const Options& options) {
  if (!depends_on_it || options.has("gpu")) return;
  refuse("gpu", "is required, because at this size the result depends on the GPU; `shardrand ",
         "gpus` lists the names, such as h100-sxm");
}

io::Choice read_choice(const Options& options) {
  io::Choice choice;
  if (options.has("name")) choice.name = options.text("name");
  if (options.has("device")) {
    std::string_view number = io::trimmed(options.text("device"));
    io::take_prefix(number, "cuda:");
    choice.device = io::parse_integer("device", number);
  }
  return choice;
}

State read_state(const Options& options) {
  options.exclude("state", {"seed", "offset"}, "the state holds both");
  options.require_for("state", {"device", "name"});
  if (options.has("state")) {
    return io::choose_state(io::state_entries(options.text("state"), options.archive_reader()),
                            read_choice(options));
  }
  if (!options.has("seed")) refuse("seed", "is required, unless --state is given");
  return {options.get("seed", io::parse_seed),
          options.get("offset", io::parse_unsigned, std::uint64_t{0})};
}

io::Keys read_keys(const Options& options) {
  options.require_for("state", {"device"});
  io::Keys batch =
      io::parse_keys(options.text("key"), read_choice(options), options.archive_reader());
  for (const std::string_view item :
       options.get("fold-in", io::parse_list, std::vector<std::string_view>{})) {
    const std::uint64_t data = io::parse_seed("fold-in", item);
    for (Key& key : batch.keys) key = fold_in(key, data);
  }
  return batch;
}

Sharding read_sharding(const Options& options) {
  return {Mesh(options.get("mesh", io::parse_dims)),
          options.get("placements", io::parse_placements),
          options.has("single-device") ? Seeding::single_device : Seeding::dtensor};
}

runtime::Backend read_backend(const Options& options) {
  const std::int64_t threads = options.get("threads", io::parse_integer, std::int64_t{0});
  constexpr int max_threads = 4096;
  if (threads < 0 || threads > max_threads) {
    refuse("threads", "expected 1 to ", max_threads, ", or 0 for all cores, got ", threads);
  }
  const auto most = static_cast<int>(threads);
  const std::string name = options.has("backend") ? io::lower_case(options.text("backend")) : "cpu";
  if (name == "cpu") return {std::nullopt, most};
  if (name == "cuda") return {Vendor::nvidia, most};
  if (name == "hip") return {Vendor::amd, most};
  refuse("backend", "expected cpu, cuda or hip, got \"", name, "\"");
}

}  // namespace shardrand::cli
