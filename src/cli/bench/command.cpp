#include <algorithm>
#include <optional>

#include "bench/cases.hpp"
#include "bench/entries.hpp"
#include "commands.hpp"
#include "common_options.hpp"
#include "device_text.hpp"
#include "io/text.hpp"
#include "output_file.hpp"
#include "parameter_options.hpp"
#include "progress_bar.hpp"

namespace shardrand::cli {
namespace {

using instruments::Device;

constexpr std::int64_t smallest_size = 1 << 10;
// With these, a whole sweep ends within a minute on any machine.
constexpr double seconds_for_a_sweep = 20;
constexpr double seconds_for_a_case = 1;
constexpr double seconds_for_the_largest_fill = 0.1;

struct NamedDrawing {
  std::string name;
  Drawing drawing;
};

/// Refuses a parameter that the sampler lacks. Returns whether any is given.
bool check_parameters(const Options& options) {
  bool any = false;
  for (const OptionHelp& option : all_parameter_options()) {
    options.require_for("sampler", {option.name});
    if (!options.has(option.name)) continue;
    const auto own = parameter_options(options.get("sampler", row_of_command));
    if (std::none_of(own.begin(), own.end(),
                     [&](const OptionHelp& other) { return other.name == option.name; })) {
      refuse(option.name, "is not a parameter of ", options.text("sampler"));
    }
    any = true;
  }
  return any;
}

/// The one that was asked for, or else the common ones.
std::vector<BenchCase> chosen_samplers(const Options& options) {
  const bool has_parameters = check_parameters(options);
  if (!options.has("sampler")) return {{"rand", "rand"}, {"randn", "randn"}};
  const std::string name(options.get("sampler", row_of_command).command);
  return {{name, has_parameters ? name : sampler_command(name)}};
}

/// Well past the cache, unless memory is short or the device slow.
std::int64_t largest_size(Device& device) {
  constexpr std::size_t widest_element = 16;
  std::int64_t size = device.facts().gpu ? 1 << 28 : 1 << 26;
  const auto shrink_to = [&](double most) {
    while (size > 4 * smallest_size && static_cast<double>(size) > most) size /= 4;
  };
  shrink_to(static_cast<double>(device.facts().free_bytes) / widest_element);

  const std::int64_t trial_size = std::min<std::int64_t>(size, 1 << 18);
  const Drawing trial(sized("randn --key 0", trial_size));
  const std::shared_ptr<void> out = device.allocate(bytes_of(trial.first()));
  const double seconds =
      instruments::measure(device, {filling(device, trial, out.get())}, 0)[0].hot.seconds;
  shrink_to(static_cast<double>(trial_size) * seconds_for_the_largest_fill / seconds);
  return size;
}

/// With nothing to narrow it, a sweep adds bfloat16, the other samplers, and shards.
std::vector<NamedDrawing> sweep(const Options& options, std::int64_t largest,
                                std::vector<std::string>& notes) {
  const bool is_whole = !options.has("sampler") && !options.has("dtype") && !options.has("key");
  std::vector<BenchCase> swept = chosen_samplers(options);
  if (is_whole) swept.push_back({"randn", "randn --dtype bfloat16"});
  std::vector<NamedDrawing> cases;
  for (const auto& [name, command] : swept) {
    for (std::int64_t size = smallest_size; size <= largest; size *= 4) {
      cases.push_back({name, Drawing(sized(command, size), options)});
    }
  }
  if (!is_whole) return cases;

  for (const auto& [name, command] : sampler_cases()) {
    if (name == "rand" || name == "randn") continue;
    cases.push_back({name, Drawing(sized(command, largest / 4), options)});
  }
  std::string left_out;
  for (const auto& [name, command] : layout_cases()) {
    const Drawing drawing(command, options);
    if (drawing.first().numel() <= largest) {
      cases.push_back({"randn:" + name, drawing});
    } else {
      left_out += (left_out.empty() ? "" : ", ") + name;
    }
  }
  if (!left_out.empty()) notes.push_back("Left out, as too large for a sweep here: " + left_out);
  return cases;
}

void require_room(const Drawing& drawing, const instruments::DeviceFacts& device) {
  const Draw draw = drawing.first();
  const double bytes =
      static_cast<double>(draw.numel()) * static_cast<double>(size_of(draw.dtype()));
  if (bytes <= static_cast<double>(device.free_bytes)) return;
  refuse("shape", "expected a tensor that fits in the ",
         size_text(static_cast<double>(device.free_bytes)), " of free memory on ", device.backend,
         ", got one of ", size_text(bytes));
}

Race run_race(Device& device, const std::vector<instruments::Peer>& peers,
              const NamedDrawing& which, double budget) {
  const Draw draw = which.drawing.first();
  const Op& op = which.drawing.op();
  const std::shared_ptr<void> out = device.allocate(bytes_of(draw));
  const std::vector<Entry> entries = entries_for(device, peers, which.drawing, out.get());
  std::vector<instruments::Work> works;
  works.reserve(entries.size());
  for (const Entry& entry : entries) works.push_back(entry.work);
  const std::vector<instruments::Timings> timings = instruments::measure(device, works, budget);

  Race race{which.name,
            std::string(which.drawing.row().command),
            to_string(op.dtype),
            {op.shape.begin(), op.shape.end()},
            draw.numel(),
            bytes_of(draw),
            {}};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    race.results.push_back({entries[i].name, timings[i]});
  }
  return race;
}

void check_options(const Options& options) {
  check_key_options(options);
  options.require_for("shape", {"slice", "mesh", "strides"});
  if (options.has("plot")) {
    const std::string& path = options.text("plot");
    if (io::extension_of(path) != ".svg") {
      io::expected("plot", "a file name that ends in .svg", path);
    }
  }
}

/// Values come from seed 42, unless the options say otherwise.
Options with_seed(Options options) {
  if (!options.has("seed") && !options.has("state")) options.set("seed", "42");
  return options;
}

/// At the given shape, or else as one element.
std::vector<NamedDrawing> asked_for(const Options& options) {
  std::vector<NamedDrawing> cases;
  for (const auto& [name, command] : chosen_samplers(options)) {
    cases.push_back({name, Drawing(options.has("shape") ? command : sized(command, 1), options)});
    const Draw draw = cases.back().drawing.first();
    if (draw.numel() == 0) refuse("shape", "expected elements to time, got ", draw.shape());
  }
  return cases;
}

}  // namespace

void run_bench(const Options& given) {
  check_options(given);
  Options options = with_seed(given);
  asked_for(options);  // refuses bad input, before a back end can be found missing
  const std::unique_ptr<Device> device = instruments::open_device(read_backend(options));
  Report report{device->facts(), {}, {}, {}};
  if (report.device.gpu && !options.has("gpu")) options.set("gpu", *report.device.gpu);
  report.profile = to_string(read_profile(options).gpu);
  std::optional<OutputFile> plot;
  if (options.has("plot")) plot.emplace(options.text("plot"), 0, "plot");

  const std::vector<NamedDrawing> cases = options.has("shape")
                                              ? asked_for(options)
                                              : sweep(options, largest_size(*device), report.notes);
  for (const NamedDrawing& which : cases) require_room(which.drawing, report.device);
  const std::vector<instruments::Peer> peers = device->peers();
  for (const instruments::Peer& peer : peers) report.notes.push_back(peer.name + ": " + peer.note);
  {
    const double budget =
        std::min(seconds_for_a_case, seconds_for_a_sweep / static_cast<double>(cases.size()));
    ProgressBar progress;
    for (const NamedDrawing& which : cases) {
      report.races.push_back(run_race(*device, peers, which, budget));
      progress.show("the cases",
                    static_cast<double>(report.races.size()) / static_cast<double>(cases.size()));
    }
  }

  print(options.has("json") ? report_json(report) : report_table(report));
  if (!plot) return;
  plot->write(report_plot(report));
  plot->commit();
}

}  // namespace shardrand::cli
