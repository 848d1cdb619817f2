#pragma once

#include <cstdint>
#include <optional>

#include "shardrand/draw.hpp"
#include "shardrand/host.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/shard.hpp"
#include "shardrand/state.hpp"

namespace shardrand::identify {

enum class Function : std::uint8_t { rand, randn };

/// Low and high, or mean and std.
struct Parameters {
  double first = 0, second = 1;
};

/// Where the tensor lies in an op.
struct Layout {
  struct Part {
    Shard owner;
    std::int64_t rank;
    Seeding seeding;
  };

  Shape shape;  // the whole op's, as are the strides
  Strides strides;
  std::optional<Part> part;
};

/// All that decides a tensor's values.
struct Call {
  Function function;
  Parameters parameters;
  DType dtype;
  Layout layout;
  Gpu gpu;
  State state;
  /// Set if the CPU's generator drew it, whose offset counts words from the seed. `gpu` is then
  /// idle.
  std::optional<HostProfile> host = std::nullopt;
};

Draw draw_of(const Call& call);
HostDraw host_draw_of(const Call& call);

}  // namespace shardrand::identify
