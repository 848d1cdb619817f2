#pragma once

#include <cstdint>

#include "shardrand/detail/plan/plan.hpp"

// The checks of an offset tensor that only a back end on the host can make.
namespace shardrand::detail {

/// Refuses an offset tensor that holds no multiple of 4, or from which the reserved words overflow.
inline void require_reachable(const PhiloxState& state, std::uint64_t reserved_words) {
  if (state.offset_tensor == nullptr) return;
  require_whole_blocks(*state.offset_tensor);
  advanced(*state.offset_tensor, state.offset + reserved_words);
}

inline void require_reachable(const Plan& plan) {
  if (plan.numel() > 0) require_reachable(plan.sections().state, plan.reserved_words());
}

inline void advance_on_host(std::uint64_t& offset_tensor, std::uint64_t increment) {
  require_whole_blocks(increment);
  require_whole_blocks(offset_tensor);
  offset_tensor = advanced(offset_tensor, increment);
}

}  // namespace shardrand::detail
