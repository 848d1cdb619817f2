#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "commands.hpp"
#include "common_options.hpp"
#include "identify/identify.hpp"
#include "identify/wording.hpp"
#include "io/tensor_input.hpp"
#include "output_file.hpp"
#include "progress_bar.hpp"

namespace shardrand::cli {
namespace {

namespace id = identify;

template <class Parse>
auto if_given(const Options& options, std::string_view name, Parse parse) {
  return options.has(name) ? std::optional(options.get(name, parse)) : std::nullopt;
}

id::Request read_request(const Options& options) {
  options.require_for("mesh", {"placements", "rank", "shape"});
  id::Request request;
  request.seeds = if_given(options, "seed", io::parse_span);
  request.offsets = if_given(options, "offset", io::parse_span);
  if (options.has("gpu")) request.gpu = read_profile(options).gpu;
  options.exclude("host", {"gpu"}, "each names the only generator to try");
  request.host = if_given(options, "host", parse_host);
  if (options.has("mesh")) {
    const Sharding sharding = read_sharding(options);
    request.sharding = {sharding.mesh, sharding.placements,
                        if_given(options, "shape", io::parse_dims),
                        if_given(options, "rank", io::parse_integer)};
  }
  request.threads = read_backend(options).threads;
  return request;
}

id::Result identify_with_progress(const io::StoredTensor& tensor, id::Request request) {
  ProgressBar bar;
  request.progress = [&](std::string_view stage, double fraction) { bar.show(stage, fraction); };
  return id::identify(tensor, request);
}

std::string gpus_in_words(const id::Match& match) {
  const Gpu& gpu = match.call.gpu;
  if (!match.shows_wave) {
    return fmt::format("the tensor is too small to tell GPUs apart; {} that are known fit",
                       match.gpus.size());
  }
  if (match.gpus.empty()) return fmt::format("none that is known has its wave of {}", gpu.wave());
  return fmt::format("{}", fmt::join(match.gpus, ", "));
}

std::string place_in_words(const id::Call& call) {
  const auto& part = call.layout.part;
  std::string offset = fmt::format("offset {}", call.state.offset);
  if (!part) return offset;
  return fmt::format("rank {}, {} seeding, {}", part->rank, id::to_string(part->seeding), offset);
}

std::string as_text(const std::vector<id::Match>& matches, const id::Request& request,
                    DType stored) {
  const id::Match& match = matches[0];
  const id::Call& call = match.call;
  std::string text;
  const auto line = [&](std::string_view name, const auto& value) {
    text += fmt::format("{:<9}{}\n", name, value);
  };
  const auto names = parameter_names(call.function);
  line("sampler", fmt::format("{}, {} {}, {} {}", to_string(call.function), names[0],
                              call.parameters.first, names[1], call.parameters.second));
  line("seed", call.state.seed);
  line("offset", call.state.offset);
  if (const auto& part = call.layout.part) {
    line("rank", part->rank);
    line("seeding", id::to_string(part->seeding));
  }
  if (call.host) {
    line("host", to_string(call.host->cpu));
  } else {
    line("gpus", gpus_in_words(match));
  }
  const std::string cast = call.dtype == stored ? "" : ", after a cast of " + to_string(call.dtype);
  line("match",
       (match.exact ? "exact"
                    : fmt::format("only close: off by up to {:.2g}", match.largest_error)) +
           cast);
  if (!match.zeroed_rows.empty()) {
    line("except", fmt::format("for the zeros in row {}", fmt::join(match.zeroed_rows, ", ")));
  }
  line("command", command_for(match, request));
  constexpr std::size_t most_shown = 8;
  for (std::size_t i = 1; i < std::min(matches.size(), most_shown); ++i) {
    line("or", place_in_words(matches[i].call));
  }
  if (matches.size() > most_shown) {
    line("or", fmt::format("{} more, which --json lists", matches.size() - most_shown));
  }
  return text;
}

}  // namespace

void run_identify(const Options& options) {
  const id::Request request = read_request(options);
  const io::StoredTensor tensor =
      io::open_tensor(options.text("tensor"), read_choice(options), options.archive_reader());
  const id::Result result = identify_with_progress(tensor, request);
  if (options.has("json")) {
    print(json_of(result, request) + "\n");
  } else if (!result.matches.empty()) {
    print(as_text(result.matches, request, tensor.dtype));
  }
  if (result.matches.empty()) throw std::runtime_error(why_no_match(result));
}

}  // namespace shardrand::cli
