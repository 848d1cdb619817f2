#pragma once

#include <cstddef>
#include <cstdint>

namespace shardrand::detail {

enum class TritonFunction : std::uint8_t { randint, rand, randn };

/// One of the functions of <shardrand/triton.hpp>, at each of `count` seeds and offsets.
struct TritonCall {
  TritonFunction function;
  std::size_t count;
  const std::uint64_t* seeds;
  bool shares_seed;  // then there is only one
  const void* offsets;
  bool has_wide_offsets;  // of 64 bits, and else of 32
  /// Words or floats. The `4x` forms write all four arrays, and the others leave three null.
  void* results[4];
};

void run(const TritonCall& call);

}  // namespace shardrand::detail
