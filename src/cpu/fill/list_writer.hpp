#pragma once

#include "cpu/fill/job.hpp"

// Fills that need too few neighbouring blocks for an iteration's tiles. They list their blocks
// instead. Each writes the layout's elements from index `from` up to `to`.
namespace shardrand::detail {

/// It computes a block for each element.
void write_sparse(const Job& job, Index from, Index to);

/// This serves any mapping, with scalar Philox. It takes the numbers of elements, not their
/// indices.
void write_elements(const Job& job, Index first, Index end);

/// Whether `write_small_subtensors` serves it: a batch of keys with few elements for each.
bool has_small_subtensors(const Sections& sections);

void write_small_subtensors(const Job& job, Index from, Index to);

}  // namespace shardrand::detail
