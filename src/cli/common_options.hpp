#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "frontend/device.hpp"
#include "frontend/key_input.hpp"
#include "options.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/shard.hpp"
#include "shardrand/state.hpp"

// The options that several commands take.
namespace shardrand::cli {

Math parse_math(std::string_view subject, std::string_view text);
Profile read_profile(const Options& options);
/// Refuses a result that depends on the GPU's size, if --gpu was left out.
void require_gpu_if(bool depends_on_it, const Options& options);

frontend::Choice read_choice(const Options& options);
State read_state(const Options& options);
frontend::Keys read_keys(const Options& options);

struct Sharding {
  Mesh mesh;
  std::vector<Placement> placements;
  Seeding seeding;
};

Sharding read_sharding(const Options& options);

struct Backend {
  Cpu cpu;
  std::optional<Vendor> gpu;
};

Backend read_backend(const Options& options);
/// Throws if it cannot run here.
std::unique_ptr<frontend::Device> open_device(const Backend& backend);

}  // namespace shardrand::cli
