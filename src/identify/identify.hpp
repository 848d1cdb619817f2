#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "identify/call.hpp"
#include "io/numbers.hpp"
#include "io/stored_tensor.hpp"

// Finds the call of `rand` or `randn` that made a tensor. docs/identify.md says how.
namespace shardrand::identify {

/// The tensor is one rank's part of a DTensor.
struct ShardHints {
  Mesh mesh;
  std::vector<Placement> placements;
  std::optional<Shape> global_shape;  // else the shards are equal
  std::optional<std::int64_t> rank;
};

struct Request {
  std::optional<io::Span> seeds, offsets;  // else as many as take some seconds
  std::optional<Gpu> gpu;
  std::optional<HostCpu> host;  // without this or a GPU, the generators of both are tried
  std::optional<ShardHints> sharding;
  int threads = 0;
  /// Called often, on the caller's thread. It stops the work by throwing.
  std::function<void(std::string_view stage, double fraction)> progress = [](auto, auto) {};
};

struct Match {
  Call call;
  bool exact;
  double largest_error;
  std::vector<std::string> gpus;          // of the catalog
  bool shows_wave;                        // else it is too small to tell GPUs apart
  std::vector<std::int64_t> zeroed_rows;  // which hold zeros in place of the call's values
};

/// Every seed of one span, at every offset of the other.
struct Region {
  io::Span seeds, offsets;
};

struct Searched {
  Function function;
  bool is_standard;  // else with any scale and shift
  std::vector<Region> regions;
};

struct Result {
  std::vector<Match> matches;  // all of one seed, lowest offset first
  std::vector<Searched> searched;
  std::vector<Region> searched_on_host;
  /// A call that gives the tensor's first values, but not the rest.
  std::optional<Call> beginning;
};

Result identify(const io::StoredTensor& stored, const Request& request);

}  // namespace shardrand::identify
