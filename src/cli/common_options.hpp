#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/key_input.hpp"
#include "options.hpp"
#include "runtime/backend.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/host.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/shard.hpp"
#include "shardrand/state.hpp"

// The options that several commands take.
namespace shardrand::cli {

Math parse_math(std::string_view subject, std::string_view text);
HostCpu parse_host(std::string_view subject, std::string_view text);
Profile read_profile(const Options& options);
/// Refuses a result that depends on the GPU's size, if --gpu was left out.
void require_gpu_if(bool depends_on_it, const Options& options);

io::Choice read_choice(const Options& options);
State read_state(const Options& options);
io::Keys read_keys(const Options& options);

struct Sharding {
  Mesh mesh;
  std::vector<Placement> placements;
  Seeding seeding;
};

Sharding read_sharding(const Options& options);

runtime::Backend read_backend(const Options& options);

}  // namespace shardrand::cli
