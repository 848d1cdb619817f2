#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shardrand/detail/plan/multinomial.hpp"
#include "shardrand/detail/plan/plan.hpp"
#include "shardrand/state.hpp"

namespace shardrand::runtime {

/// A back end that is chosen at run time, for the command and the Python package. They must start
/// on machines that have no GPU runtime. It serves `fill` and the other ops as any back end does.
struct Backend {
  /// As a device number, this is the calling thread's current device.
  static constexpr int current_device = -1;
  /// This is the device that the output was allocated on.
  static constexpr int device_of_memory = -2;

  std::optional<Vendor> gpu = std::nullopt;  // or else the CPU
  int threads = 0;
  int device = current_device;
  void* stream = nullptr;
};

// These throw if the back end was not built, or cannot be loaded.
void run(const Backend& backend, const detail::Plan& plan, const detail::Inputs& inputs,
         const View& out);
void run(const Backend& backend, const std::vector<const detail::Plan*>& plans,
         const std::vector<View>& views);
void run(const Backend& backend, const detail::Multinomial& op, const View& out);
void advance(const Backend& backend, const StateTensors& state, std::uint64_t increment);
/// Computes on the back end, and has the result in host memory without gaps when it returns.
void run_to_host(const Backend& backend, const detail::Plan& plan, const View& out);

}  // namespace shardrand::runtime
