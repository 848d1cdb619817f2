#include <algorithm>
#include <optional>

#include "commands.hpp"
#include "common_options.hpp"
#include "deliver.hpp"
#include "gpu_runtime.hpp"
#include "shardrand/cpu.hpp"
#include "state_input.hpp"

namespace shardrand::cli {
namespace {

State read_state(const Options& options) {
  options.exclude("state", {"seed", "offset"}, "the state holds both");
  if (options.has("state")) return options.get("state", parse_state);
  if (!options.has("seed")) refuse("seed", "is required, unless --state is given");
  return {options.get("seed", parse_seed), options.get("offset", parse_unsigned, std::uint64_t{0})};
}

Keys read_keys(const Options& options) {
  Keys batch = options.get("key", parse_keys);
  for (const std::string_view item :
       options.get("fold-in", parse_list, std::vector<std::string_view>{})) {
    const std::uint64_t data = parse_seed("fold-in", item);
    for (Key& key : batch.keys) key = fold_in(key, data);
  }
  return batch;
}

struct Backend {
  Cpu cpu;
  std::optional<Vendor> gpu;
};

Backend read_backend(const Options& options) {
  const std::int64_t threads = options.get("threads", parse_integer, std::int64_t{0});
  constexpr int max_threads = 4096;
  if (threads < 0 || threads > max_threads) {
    refuse("threads", "expected 1 to ", max_threads, ", or 0 for all cores, got ", threads);
  }
  const Cpu cpu{static_cast<int>(threads)};
  const std::string name = options.has("backend") ? lower_case(options.text("backend")) : "cpu";
  if (name == "cpu") return {cpu, std::nullopt};
  if (name == "cuda") return {cpu, Vendor::nvidia};
  if (name == "hip") return {cpu, Vendor::amd};
  refuse("backend", "expected cpu, cuda or hip, got \"", name, "\"");
}

/// The draw, or what --slice leaves of it.
Tensor tensor_of(const Draw& whole, const Options& options, const Backend& backend) {
  const Subscript subscript =
      parse_subscript("slice", options.has("slice") ? options.text("slice") : "", whole.shape());
  const Draw draw = whole.slice(subscript.ranges);
  std::vector<std::int64_t> shape;
  for (const int dim : subscript.kept_dims) shape.push_back(draw.shape()[dim]);

  return {draw.dtype(), shape, [=](const std::vector<Range>& box, void* out) {
            std::vector<Range> ranges(subscript.ranges.size());
            for (std::size_t i = 0; i < box.size(); ++i) {
              ranges[static_cast<std::size_t>(subscript.kept_dims[i])] = box[i];
            }
            const Draw part = draw.slice(ranges);
            const View view(out, part.dtype(), part.shape());
            if (backend.gpu) {
              gpu_runtime(*backend.gpu).fill_host(part, view);
            } else {
              fill(backend.cpu, part, view);
            }
          }};
}

Summary summarise(const State& before, const Generator& after) {
  const Profile& profile = after.profile();
  return {{"seed", std::to_string(before.seed)},
          {"offset", std::to_string(before.offset)},
          {"next_offset", std::to_string(after.offset())},
          {"gpu", json_string(to_string(profile.gpu))},
          {"torch", json_string(to_string(profile.torch))},
          {"math", json_string(to_string(profile.math))}};
}

Summary summarise(const Keys& batch) {
  if (batch.shape.size() > 0) return {{"key_shape", json_list(batch.shape)}};
  const Key key = batch.keys[0];
  return {{"seed", std::to_string(key.seed)},
          {"offset", std::to_string(key.offset)},
          {"next_offset", std::to_string(key.offset)}};
}

Summary list_keys(const Keys& batch) {
  std::vector<std::string> keys;
  for (const Key& key : batch.keys) keys.push_back(fmt::format("[{}, {}]", key.seed, key.offset));
  return {{"keys", fmt::format("[{}]", fmt::join(keys, ", "))}};
}

/// The op that a sampler's options describe, apart from where its words come from.
struct Op {
  Distribution distribution;
  DType dtype;
  Shape shape;
  std::optional<Shard> owner = std::nullopt;
  Seeding seeding = Seeding::single_device;
};

Op read_op(const SamplerCommand& command, const Options& options) {
  options.require_for("mesh", {"placements", "rank", "single-device"});
  options.exclude("mesh", {"slice"}, "both choose a part of the whole tensor");
  Op op{command.read(options), options.get("dtype", parse_dtype, command.default_dtype),
        options.get("shape", parse_dims)};
  if (options.has("mesh")) {
    const Sharding sharding = read_sharding(options);
    op.owner.emplace(op.shape, sharding.mesh, sharding.placements,
                     options.get("rank", parse_integer));
    op.seeding = sharding.seeding;
  }
  return op;
}

Draw draw_from(Generator& generator, const Op& op, const Strides& strides) {
  return std::visit(
      [&](const auto& distribution) {
        return op.owner ? generator.draw(distribution, op.dtype, *op.owner, op.seeding, strides)
                        : generator.draw(distribution, op.dtype, op.shape, strides);
      },
      op.distribution);
}

Draw draw_from(const Keys& batch, const Op& op) {
  const auto whole_of = [&](const auto& distribution) {
    return batch.shape.size() == 0
               ? draw(batch.keys[0], distribution, op.dtype, op.shape)
               : draw(KeyBatch{batch.keys.data(), batch.shape}, distribution, op.dtype, op.shape);
  };
  const auto* uniform = std::get_if<Uniform>(&op.distribution);
  const Draw whole =
      uniform != nullptr ? whole_of(*uniform) : whole_of(std::get<Normal>(op.distribution));
  return op.owner ? whole.shard(*op.owner) : whole;
}

void deliver_draw(const Options& options, const Draw& draw, const Summary& summary,
                  std::int64_t launched_elements) {
  const Backend backend = read_backend(options);
  const Tensor tensor = tensor_of(draw, options, backend);
  check_output(options, tensor);
  if (backend.gpu && !options.has("dry-run")) {
    // A back end that cannot run says so before any output.
    static_cast<void>(gpu_runtime(*backend.gpu).gpu(GpuRuntime::current_device));
  }
  deliver(options, tensor, summary);
  note_default_gpu(options, launched_elements);
}

}  // namespace

void run_sampler(const SamplerCommand& command, const Options& options) {
  options.require_for("key", {"fold-in"});
  options.exclude("key", {"seed", "offset", "state"}, "a key takes the generator's place");
  options.exclude("key", {"strides"}, "a key's values do not depend on strides");
  const Op op = read_op(command, options);
  const Profile profile = read_profile(options);
  if (options.has("key")) {
    const Keys batch = read_keys(options);
    if (batch.shape.size() > 0 && read_backend(options).gpu) {
      refuse("backend", "expected cpu for a file of keys, got ", options.text("backend"));
    }
    return deliver_draw(options, draw_from(batch, op), summarise(batch), 0);
  }
  const State state = read_state(options);
  Generator generator(profile, state);
  const Draw draw =
      draw_from(generator, op, options.get("strides", parse_dims, contiguous_strides(op.shape)));
  const std::int64_t launched = op.seeding == Seeding::dtensor ? draw.numel() : numel(op.shape);
  const std::int64_t parts = detail::facts(op.dtype).part == op.dtype ? 1 : 2;
  deliver_draw(options, draw, summarise(state, generator), launched * parts);
}

void run_randperm(const Options& options) {
  for (const std::string_view name :
       {"mesh", "placements", "rank", "single-device", "slice", "strides"}) {
    if (options.has(name)) refuse(name, "cannot be used with randperm, which sorts a whole tensor");
  }
  const Backend backend = read_backend(options);
  if (backend.gpu) refuse("backend", "expected cpu for randperm, got ", options.text("backend"));
  const Shape shape = options.get("shape", parse_dims);
  if (shape.size() != 1) refuse("shape", "expected one dim for randperm, got ", shape);
  const DType dtype = options.get("dtype", parse_dtype, DType::int64);
  const State state = read_state(options);
  Generator before(read_profile(options), state);
  Generator after = before;
  skip_randperm(after, dtype, shape[0]);

  const Tensor tensor = tensor_in_memory(
      dtype, shape, [&](void* out) { randperm(backend.cpu, before, View(out, dtype, shape)); });
  check_output(options, tensor);
  deliver(options, tensor, summarise(state, after));
  note_default_gpu(options, shape[0]);
}

void run_key(const Options& options) {
  Keys batch = read_keys(options);
  std::vector<std::int64_t> shape(batch.shape.begin(), batch.shape.end());
  if (options.has("split")) {
    constexpr std::int64_t max_keys = 1 << 20;
    const std::int64_t count = options.get("split", parse_integer);
    if (count > max_keys / std::max<std::int64_t>(numel(batch.shape), 1)) {
      refuse("split", "expected at most ", max_keys, " keys in all, got ", count, " for each");
    }
    batch.keys = split(batch.keys, count);
    shape.insert(shape.begin(), count);
  }
  shape.push_back(2);
  const Tensor tensor = tensor_in_memory(DType::uint64, shape, [&](void* out) {
    std::copy(batch.keys.begin(), batch.keys.end(), static_cast<Key*>(out));
  });
  check_output(options, tensor);
  deliver(options, tensor, options.has("json") ? list_keys(batch) : Summary{});
}

}  // namespace shardrand::cli
