#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace shardrand::instruments {

/// What a report says of the hardware. Figures that the device does not give are left out.
struct DeviceFacts {
  std::string backend;
  std::string name;
  std::string software;            // a GPU's driver and runtime, or a CPU's instruction set
  std::optional<std::string> gpu;  // as `Gpu::named` reads it
  std::optional<int> threads;      // of a CPU
  std::optional<double> clock_hertz, memory_clock_hertz, peak_bytes_per_second;
  std::size_t cache_bytes = 0;  // of the last level
  std::size_t free_bytes = 0;   // that are left for tensors
};

}  // namespace shardrand::instruments
