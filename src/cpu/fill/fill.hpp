#pragma once

#include <cstddef>
#include <functional>

#include "shardrand/detail/plan/plan.hpp"

namespace shardrand::detail {

void fill_on_threads(int threads, const Plan& plan, const View& out);

/// The sampler's elements from number `first` up to `end`, in the order of their indices.
struct Buffer {
  const std::byte* elements;  // null if memory has run out
  Index first, end;
  Index from, to;  // the indices that they lie between
};

/// Computes whole iterations of a mapping with planes at a time, and hands them to `use`.
void for_each_buffer(int threads, const Plan& plan, const std::function<void(const Buffer&)>& use);

}  // namespace shardrand::detail
