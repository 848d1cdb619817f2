#pragma once

#include <cstdint>
#include <string>

#include "shardrand/profile.hpp"

namespace shardrand {

/// The kind of CPU on which PyTorch ran.
enum class HostCpu : std::uint8_t {
  x86,  ///< x86-64 with AVX2 or AVX-512.
  arm,  ///< AArch64.
};

inline std::string to_string(HostCpu cpu) { return cpu == HostCpu::arm ? "arm" : "x86"; }

/// Whose numbers a HostGenerator produces. Any machine produces any profile.
struct HostProfile {
  // NOLINTNEXTLINE(google-explicit-constructor): a CPU is all that most callers need to name.
  HostProfile(HostCpu its_cpu, Torch its_torch = {}) : cpu(its_cpu), torch(its_torch) {}

  HostCpu cpu;
  Torch torch;
};

}  // namespace shardrand
