#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "shardrand/detail/plan/multinomial.hpp"
#include "shardrand/detail/plan/plan.hpp"
#include "shardrand/detail/values/ratios.hpp"
#include "shardrand/state.hpp"

// All that the library `shardrand::cpu` defines.
namespace shardrand {

/// Threads live only as long as one fill, so fills may run concurrently, and after `fork()`.
struct Cpu {
  int threads = 0;  ///< At most this many; 0 for one per available core. Never changes a value.
};

/// Adds `increment`, a multiple of 4, to an offset tensor in host memory.
void advance(const Cpu& cpu, const StateTensors& state, std::uint64_t increment);

namespace detail {

void run(const Cpu& cpu, const Plan& plan, const Inputs& inputs, const View& out);
void run(const Cpu& cpu, const std::vector<const Plan*>& plans, const std::vector<View>& views);

/// Writes the positions of a plan's int32 or int64 keys, in the order of the keys' low `bits` bits.
/// Those have a sign only when they are the whole key. `break_tie(sorted, begin, end)` may reorder
/// each run of positions whose bits are equal.
void argsort(const Cpu& cpu, const Plan& keys, int bits,
             const std::function<void(std::uint64_t*, std::size_t, std::size_t)>& break_tie,
             const View& out);

/// Finds the `count` largest ratios in each row. Only a small part of the noise is in memory at a
/// time.
TopRatios top_ratios(const Cpu& cpu, const Multinomial& op, Index count);

}  // namespace detail
}  // namespace shardrand
