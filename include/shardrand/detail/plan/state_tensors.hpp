#pragma once

#include <cstdint>

#include "shardrand/detail/plan/plan.hpp"

// One plan serves any seed and offset, so it can be made once and then pointed at those in memory.
namespace shardrand::detail {

/// The plan with that seed, and with that offset added to its own. Both are read when it runs.
inline Plan with_state_tensors(const Plan& plan, const std::uint64_t* seed,
                               const std::uint64_t* offset) {
  plan.require_no_inputs();
  Sections sections = plan.sections();
  sections.state.seed_tensor = seed;
  sections.state.offset_tensor = offset;
  return {
      {plan.sampler(), sections, {}, {}, plan.reserved_words()}, plan.selection(), plan.shape()};
}

/// A seed and an offset in memory for each row of a matrix, or none.
struct RowStates {
  const std::uint64_t* seeds = nullptr;
  std::uint64_t* offsets = nullptr;
  std::int64_t seed_step = 0, offset_step = 0;

  SHARDRAND_HOST_DEVICE explicit operator bool() const { return seeds != nullptr; }

  [[nodiscard]] SHARDRAND_HOST_DEVICE const std::uint64_t* seed(Index row) const {
    return seeds + static_cast<std::int64_t>(row) * seed_step;
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint64_t* offset(Index row) const {
    return offsets + static_cast<std::int64_t>(row) * offset_step;
  }
};

}  // namespace shardrand::detail
