#include "identify/wording.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "io/text.hpp"

namespace shardrand::identify {
namespace {

using detail::text;

template <class Items>
std::string with_commas(const Items& items) {
  std::string list;
  for (const auto& item : items) list += (list.empty() ? "" : ",") + text(item);
  return io::shell_word(list);
}

std::string in_words(const std::string& what, io::Span span) {
  return span.first == span.last ? what + " " + text(span.first)
                                 : what + "s " + text(span.first) + " to " + text(span.last);
}

std::string in_words(const std::vector<Region>& regions) {
  std::string words;
  for (const Region& region : regions) {
    words += (words.empty() ? " with " : ", and ") + in_words("seed", region.seeds) + " at " +
             in_words("offset", region.offsets);
  }
  return words;
}

}  // namespace

std::string to_string(Function function) { return function == Function::rand ? "rand" : "randn"; }

std::string to_string(Seeding seeding) {
  return seeding == Seeding::dtensor ? "dtensor" : "single-device";
}

std::array<const char*, 2> parameter_names(Function function) {
  if (function == Function::rand) return {"low", "high"};
  return {"mean", "std"};
}

std::string gpu_of(const Match& match) {
  const auto is_it = [&](const std::string& name) { return Gpu::named(name) == match.call.gpu; };
  const auto found = std::find_if(match.gpus.begin(), match.gpus.end(), is_it);
  return found != match.gpus.end() ? *found : to_string(match.call.gpu);
}

std::string command_for(const Match& match, const Request& request) {
  const Call& call = match.call;
  const auto& [shape, strides, part] = call.layout;
  std::string line = "shardrand " + to_string(call.function);
  const auto add = [&](const std::string& option, const std::string& value) {
    line += " --" + option + (value[0] == '-' ? "=" : " ") + value;
  };
  add("seed", text(call.state.seed));
  add("offset", text(call.state.offset));
  add("shape", with_commas(shape));
  if (strides != contiguous_strides(shape)) add("strides", with_commas(strides));
  add("dtype", to_string(call.dtype));
  const auto names = parameter_names(call.function);
  if (call.parameters.first != Parameters{}.first) add(names[0], text(call.parameters.first));
  if (call.parameters.second != Parameters{}.second) add(names[1], text(call.parameters.second));
  call.host ? add("host", to_string(call.host->cpu)) : add("gpu", gpu_of(match));
  if (call.host && call.host->torch != Torch{}) add("torch", to_string(call.host->torch));
  if (part && request.sharding) {
    add("mesh", with_commas(request.sharding->mesh.shape()));
    add("placements", with_commas(request.sharding->placements));
    add("rank", text(part->rank));
    if (part->seeding == Seeding::single_device) line += " --single-device";
  }
  return line;
}

namespace {

using Json = nlohmann::ordered_json;

Json as_json(const Match& match, const Request& request) {
  const Call& call = match.call;
  const auto& part = call.layout.part;
  const auto names = parameter_names(call.function);
  return {{"sampler", to_string(call.function)},
          {"seed", call.state.seed},
          {"offset", call.state.offset},
          {"gpus", match.gpus},
          {"exact", match.exact},
          {"largest_error", match.largest_error},
          {"parameters", {{names[0], call.parameters.first}, {names[1], call.parameters.second}}},
          {"dtype", to_string(call.dtype)},
          {"shape", call.layout.shape},
          {"gpu", call.host ? Json() : Json(to_string(call.gpu))},
          {"host", call.host ? Json(to_string(call.host->cpu)) : Json()},
          {"torch", call.host ? Json(to_string(call.host->torch)) : Json()},
          {"wave", match.shows_wave ? Json(call.gpu.wave()) : Json()},
          {"zeroed_rows", match.zeroed_rows},
          {"rank", part ? Json(part->rank) : Json()},
          {"seeding", part ? Json(to_string(part->seeding)) : Json()},
          {"command", command_for(match, request)}};
}

}  // namespace

std::string json_of(const Result& result, const Request& request) {
  Json matches = Json::array();
  for (const Match& match : result.matches) matches.push_back(as_json(match, request));
  Json summary = {{"matches", matches}};
  if (result.matches.empty()) summary["reason"] = why_no_match(result);
  return summary.dump();
}

std::string why_no_match(const Result& result) {
  if (const std::optional<Call>& call = result.beginning) {
    return "no match: the tensor begins like " + to_string(call->function) + " with seed " +
           text(call->state.seed) + " at offset " + text(call->state.offset) +
           ", but not all of it is that draw, on any GPU that was tried. It may be changed, " +
           "joined from several draws, or a part of a larger one";
  }
  std::vector<std::string> parts;
  for (const auto& [function, is_standard, regions] : result.searched) {
    std::string part = is_standard ? "standard " + to_string(function)
                                   : to_string(function) + " of any scale and shift";
    part += in_words(regions);
    if (std::find(parts.begin(), parts.end(), part) == parts.end()) parts.push_back(part);
  }
  if (!result.searched_on_host.empty()) {
    parts.push_back("the CPU's generator" + in_words(result.searched_on_host));
  }
  std::string all;
  for (const std::string& part : parts) all += (all.empty() ? "" : "; ") + part;
  return "no match. Searched " + all;
}

}  // namespace shardrand::identify
