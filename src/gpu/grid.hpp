#pragma once

#include <cstdint>

#include "shardrand/detail/base/integer.hpp"
#include "shardrand/profile.hpp"

// How many threads a kernel gets on the GPU that runs it. Nothing here changes a value.
namespace shardrand::detail::gpu {

inline constexpr std::uint32_t thread_block_size = 256;

/// A kernel is an object that is called once with each of these.
struct Thread {
  std::uint32_t thread_block, thread_blocks;
  std::uint32_t member;

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index number() const {
    return thread_block * thread_block_size + member;
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE Index count() const {
    return Index{thread_blocks} * thread_block_size;
  }
};

/// How many of a kernel's thread blocks must fit at once. That sets the compiler's register limit.
template <class Kernel>
inline constexpr unsigned thread_blocks_per_multiprocessor = 3;

/// That number as the compiler is told it, for the GPU that it compiles for. 0 lets it choose.
template <class Kernel>
inline constexpr unsigned launch_bound = thread_blocks_per_multiprocessor<Kernel>;

/// The threads for work that could be cut into `steps` parts. A few times what the device holds at
/// once lets its multiprocessors finish together, so long as each thread has a few steps to repay
/// its set-up.
template <class Kernel>
Index threads_for(const Gpu& device, Index steps) {
  constexpr Index most_turns = 4;
  constexpr Index steps_to_repay = 8;
  const Index resident = static_cast<Index>(device.multiprocessors()) *
                         thread_blocks_per_multiprocessor<Kernel> * thread_block_size;
  const Index turns = maximum<Index>(minimum(steps / steps_to_repay / resident, most_turns), 1);
  return minimum(steps, turns * resident);
}

inline std::uint32_t thread_blocks_for(Index threads) {
  return static_cast<std::uint32_t>(ceil_div(threads, thread_block_size));
}

}  // namespace shardrand::detail::gpu
