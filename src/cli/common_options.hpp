#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <string>

#include "options.hpp"
#include "parse.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/shard.hpp"

namespace shardrand::cli {

inline constexpr std::string_view default_gpu = "h100-sxm";

inline Profile read_profile(const Options& options) {
  return {Gpu::named(options.has("gpu") ? trimmed(options.text("gpu")) : default_gpu),
          options.has("torch") ? Torch::named(trimmed(options.text("torch"))) : Torch{},
          options.get("math", parse_math, Math::gpu)};
}

inline void note_default_gpu(const Options& options, std::int64_t launched_elements) {
  const Gpu smallest_known = Gpu::named("t4");
  if (options.has("gpu") || launched_elements <= smallest_known.wave()) return;
  fmt::print(stderr, "shardrand: note: a tensor this large depends on the GPU; used --gpu {}\n",
             default_gpu);
}

struct Sharding {
  Mesh mesh;
  std::vector<Placement> placements;
  Seeding seeding;
};

inline Sharding read_sharding(const Options& options) {
  return {Mesh(options.get("mesh", parse_dims)), options.get("placements", parse_placements),
          options.has("single-device") ? Seeding::single_device : Seeding::dtensor};
}

inline std::string json_list(const Dims& dims) {
  return fmt::format("[{}]", fmt::join(dims, ", "));
}

}  // namespace shardrand::cli
