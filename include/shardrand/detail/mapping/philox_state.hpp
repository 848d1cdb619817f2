#pragma once

#include <cstdint>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/shape.hpp"

namespace shardrand::detail {

/// Where a stream starts: at a seed and an offset, or `offset` past a pair that lies in memory.
struct PhiloxState {
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  const std::uint64_t* seed_tensor = nullptr;
  const std::uint64_t* offset_tensor = nullptr;

  /// Reads the tensors, so it must run where they live.
  [[nodiscard]] SHARDRAND_HOST_DEVICE PhiloxState loaded() const {
    if (seed_tensor == nullptr) return *this;
    std::uint64_t stored_seed = *seed_tensor;
#ifdef __HIP_DEVICE_COMPILE__
    // Otherwise clang 15 chooses between the addresses of the two seeds, and for that it copies a
    // kernel's argument to the stack.
    stored_seed = __builtin_annotation(stored_seed, "");
#endif
    return {stored_seed, *offset_tensor + offset, nullptr, nullptr};
  }

  /// Refuses an offset of 2^64 or more.
  [[nodiscard]] PhiloxState after(std::uint64_t words) const {
    return {seed, advanced(offset, words), seed_tensor, offset_tensor};
  }
};

/// An array of keys, each the state of one subtensor of a tensor.
struct KeyGrid {
  const std::uint64_t* fields = nullptr;  // seed, offset, seed, offset...
  Shape subtensors;                       // how many lie along each dim
  std::uint32_t broadcast = 0;            // a bit for each dim along which the keys repeat

  [[nodiscard]] SHARDRAND_HOST_DEVICE PhiloxState state(Index subtensor) const {
    Index key = 0;
    Index stride = 1;
    SHARDRAND_KEEP_LOOP
    for (int dim = subtensors.size() - 1; dim >= 0; --dim) {
      const auto size = static_cast<Index>(subtensors[dim]);
      if ((broadcast >> dim & 1) == 0) {
        key += subtensor % size * stride;
        stride *= size;
      }
      subtensor /= size;
    }
    return {0, 0, fields + 2 * key, fields + 2 * key + 1};
  }
};

}  // namespace shardrand::detail
