#pragma once

#include "cpu/fill/job.hpp"

namespace shardrand::detail {

/// Writes the layout's elements of FlashAttention's mask from index `from` up to `to`. Both are
/// where an iteration starts.
void write_flash_mask(const Job& job, Index from, Index to);

}  // namespace shardrand::detail
