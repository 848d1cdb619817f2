#include "trace_comparison.hpp"

#include <algorithm>
#include <iterator>
#include <optional>

#include "common_options.hpp"
#include "io/dtypes.hpp"
#include "io/numbers.hpp"
#include "io/placements.hpp"
#include "runtime/chunks.hpp"
#include "runtime/distribution_table.hpp"
#include "runtime/exactness.hpp"

namespace shardrand::cli {
namespace {

constexpr const char* input_address = "input_address";

constexpr Cause causes[] = {
    {"generator", "only one run draws on the GPU here, or from a torch.Generator of its own"},
    {"seed", "the generators were seeded differently"},
    {"distribution", "the runs make different ops here, so one has an op that the other lacks"},
    {"op", "the runs make different ops here, so one has an op that the other lacks"},
    {"shape", "the tensors have different shapes"},
    {"offset", "a generator was set, restored or drawn from outside the trace before this op"},
    {"dtype", "the tensors have different dtypes"},
    {"parameters", "the op has different parameters"},
    {"seeding", "only one run seeds its shards as DTensor does"},
    {"shard", "DTensor seeding gives each layout its own values"},
};
// These change some ops and not others. The values tell which.
constexpr Cause possible_causes[] = {
    {"strides", "the tensors lie differently in memory, and are filled in that order"},
    {input_address, "the inputs of dropout are aligned differently, which changes its mask"},
    {"gpu", "these GPUs give this op different values"},
    {"torch", "these releases of PyTorch give this op different values"},
    {"math", "portable math gives this op other last bits"},
};
constexpr Cause increment{"increment", "the op moved the generators by different amounts"};
constexpr Cause fingerprint{
    "fingerprint",
    "the values differ, so the op read other tensors, or had another generator state or device"};

/// Computing both draws again takes some seconds at this size.
constexpr std::int64_t most_recomputed = 1LL << 32;

/// What decides the whole tensor's values. Ranks may differ, and so may layouts under
/// single-device seeding.
TraceLine decisive(const TraceLine& line, const Cause& cause) {
  const std::string_view member = cause.member;
  TraceLine value = value_of(line, cause);
  if (member == "op" && !member_of(line, "distribution").is_null()) return nullptr;
  if (member != "shard" && member != "seeding") return value;
  if (member_of(line, "seeding") != "dtensor") return nullptr;
  if (value.is_object()) value.erase("rank");
  return value;
}

/// The part of the tensor that the line's fingerprint covers, or null for all of it.
TraceLine part_held(const TraceLine& line) {
  TraceLine shard = member_of(line, "shard");
  const TraceLine placements = shard.is_object() ? member_of(shard, "placements") : TraceLine();
  const auto replicates = [](const TraceLine& placement) { return placement == "R"; };
  return std::all_of(placements.begin(), placements.end(), replicates) ? TraceLine() : shard;
}

Profile profile_of(const TraceLine& line) {
  return {Gpu::named(line.at("gpu").get<std::string>()),
          Torch::named(line.at("torch").get<std::string>()),
          parse_math("math", line.at("math").get<std::string>())};
}

runtime::Argument argument_of(const runtime::Parameter& parameter, const TraceLine& value) {
  const auto read = [&](auto kind) -> runtime::Argument {
    using Kind = decltype(kind);
    if constexpr (std::is_same_v<Kind, AttentionKernel>) {
      return runtime::parse_attention_kernel(parameter.name, value.get<std::string>());
    } else if constexpr (std::is_same_v<Kind, std::optional<std::int64_t>>) {
      return value.is_null() ? Kind() : Kind(value.get<std::int64_t>());
    } else if constexpr (std::is_same_v<Kind, double>) {
      return value.is_string() ? io::parse_real(parameter.name, value.get<std::string>())
                               : value.get<double>();
    } else {
      return value.get<Kind>();
    }
  };
  return std::visit(read, parameter.default_value);
}

/// The line's draw. Under DTensor seeding, it is the part that `shard` describes.
Draw draw_of(const TraceLine& line, const TraceLine& shard) {
  using Sizes = std::vector<std::int64_t>;
  const auto& row = runtime::distribution_named(line.at("distribution").get<std::string>());
  std::vector<runtime::Argument> arguments;
  arguments.reserve(row.parameters.size());
  for (const runtime::Parameter& parameter : row.parameters) {
    arguments.push_back(argument_of(parameter, line.at("parameters").at(parameter.name)));
  }
  const auto distribution = row.make(arguments);
  Generator generator(profile_of(line), State{line.at("seed").get<std::uint64_t>(),
                                              line.at("offset").get<std::uint64_t>()});
  const DType dtype = io::parse_dtype("dtype", line.at("dtype").get<std::string>());
  const Shape shape = line.at("shape").get<Sizes>();
  const Strides strides = line.at("strides").get<Sizes>();
  if (member_of(line, "seeding") != "dtensor")
    return distribution->draw(generator, dtype, shape, strides);
  const Shard owner(shape, Mesh(shard.at("mesh").get<Sizes>()),
                    io::parse_placements("placements", shard.at("placements").dump()),
                    shard.at("rank").get<std::int64_t>());
  return distribution->draw(generator, dtype, owner, Seeding::dtensor, strides);
}

bool have_equal_values(const Draw& a, const Draw& b) {
  const auto bytes_of = [](const Draw& part) {
    std::vector<char> bytes(static_cast<std::size_t>(part.numel()) * size_of(part.dtype()));
    fill(Cpu{}, part, {bytes.data(), part.dtype(), part.shape()});
    return bytes;
  };
  for (runtime::Chunks chunk(a.shape(), a.strides(), 1 << 22); chunk.next();) {
    if (bytes_of(a.slice(chunk.box())) != bytes_of(b.slice(chunk.box()))) return false;
  }
  return true;
}

/// Values that have only a tolerance are the hardware's on their own GPU, and ours elsewhere.
bool may_depend_on_device(const TraceLine& line) {
  const Profile profile = profile_of(line);
  return profile.math == Math::gpu && member_of(line, "device") != "cpu" &&
         member_of(line, "device") != "meta" &&
         runtime::tolerance_of(draw_of(line, member_of(line, "shard")), profile);
}

/// For two lines of one distribution, which differ at most in what `possible` names.
Comparison compare_by_rules(const TraceLine& a, const TraceLine& b,
                            const std::vector<Cause>& possible) try {
  for (const TraceLine& shard : {member_of(a, "shard"), member_of(b, "shard")}) {
    if (possible.empty()) break;
    const Draw first = draw_of(a, shard);
    if (first.numel() > most_recomputed) return {{}, "it is too large to compute again"};
    if (!have_equal_values(first, draw_of(b, shard))) return {possible};
    if (member_of(a, "seeding") != "dtensor") break;
  }
  const bool ran_alike =
      possible.empty() && a.contains("device") && member_of(a, "device") == member_of(b, "device");
  if (ran_alike || !(may_depend_on_device(a) || may_depend_on_device(b))) return {};
  return {{}, "its last bits depend on the device that computed it"};
} catch (const std::exception&) {
  return {{}, "its line does not describe a draw that this release can make"};
}

}  // namespace

// Dropout's address counts as a member of its own, since it changes only some masks.
TraceLine value_of(const TraceLine& line, const Cause& cause) {
  const std::string_view member = cause.member;
  TraceLine parameters = member_of(line, "parameters");
  if (!parameters.is_object()) return member_of(line, cause.member);
  if (member == input_address) return member_of(parameters, input_address);
  parameters.erase(input_address);
  return member == "parameters" ? parameters : member_of(line, cause.member);
}

Comparison compare(const TraceLine& a, const TraceLine& b) {
  if (a.is_null() || b.is_null()) return {{{"end", "one trace ends here, and the other goes on"}}};
  const auto differs = [&](const Cause& cause) { return decisive(a, cause) != decisive(b, cause); };
  std::vector<Cause> found;
  std::copy_if(std::begin(causes), std::end(causes), std::back_inserter(found), differs);
  const bool surely_differ = !found.empty();
  std::copy_if(std::begin(possible_causes), std::end(possible_causes), std::back_inserter(found),
               differs);
  if (surely_differ) return {found};
  if (differs(increment)) return {found.empty() ? std::vector{increment} : found};

  const bool have_fingerprints =
      member_of(a, "fingerprint").is_string() && member_of(b, "fingerprint").is_string();
  if (have_fingerprints && part_held(a) == part_held(b)) {
    if (!differs(fingerprint)) return {};
    return {found.empty() ? std::vector{fingerprint} : found};
  }
  if (!member_of(a, "distribution").is_null()) return compare_by_rules(a, b, found);
  if (member_of(a, "op") == "randperm" && member_of(a, "generator").is_null() && found.empty())
    return {};
  return {{},
          have_fingerprints
              ? "its values depend on its input, of which the traces saw different shards"
              : "a trace has no fingerprint of its values"};
}

}  // namespace shardrand::cli
