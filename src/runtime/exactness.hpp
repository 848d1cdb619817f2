#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "shardrand/draw.hpp"
#include "shardrand/host.hpp"
#include "shardrand/profile.hpp"

// What stands between a result and the very bits of the GPU that was named.
namespace shardrand::runtime {

struct Exactness {
  std::optional<std::string_view> tolerance;
  /// The GPU's sizes that the values rest on, and that the catalog has only inferred.
  std::vector<std::string_view> inferred;
};

/// `backend` is the vendor of the GPU that computes the values, if one does.
std::optional<std::string_view> tolerance_of(const Draw& draw, const Profile& profile,
                                             std::optional<Vendor> backend = std::nullopt);

std::vector<std::string_view> inferred_sizes(const Gpu& gpu);

/// NVIDIA's smallest in the catalog.
Gpu smallest_gpu();

/// Whether some GPU of the catalog would give these elements other words, because of its size.
bool depends_on_gpu_size(const detail::Plan& plan);

inline std::optional<std::string_view> tolerance_of(const HostDraw& draw) {
  if (!draw.uses_c_library()) return std::nullopt;
  return "the last bits of the C library's functions";
}

}  // namespace shardrand::runtime
