#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "instruments/device_facts.hpp"
#include "instruments/measure.hpp"

namespace shardrand::cli {

/// Our own fills, replayed from a graph.
inline constexpr std::string_view graph_name = "shardrand-graph";

struct Result {
  std::string name;
  instruments::Timings timings;
};

/// One case, with our result first and then those of its peers.
struct Race {
  std::string name, sampler, dtype;
  std::vector<std::int64_t> shape;  // of the whole tensor
  std::int64_t elements;            // that are written
  std::size_t bytes;
  std::vector<Result> results;

  [[nodiscard]] double values_per_second(const instruments::Timing& timing) const {
    return static_cast<double>(elements) / timing.seconds;
  }
  [[nodiscard]] double bytes_per_second(const instruments::Timing& timing) const {
    return static_cast<double>(bytes) / timing.seconds;
  }
};

struct Report {
  instruments::DeviceFacts device;
  std::string profile;  // the GPU whose values were drawn
  std::vector<std::string> notes;
  std::vector<Race> races;

  /// The cases of the results, in the order in which they first appear.
  [[nodiscard]] std::vector<std::string> names() const;
};

std::string report_table(const Report& report);
std::string report_json(const Report& report);
/// Throughput against size, as SVG.
std::string report_plot(const Report& report);

}  // namespace shardrand::cli
