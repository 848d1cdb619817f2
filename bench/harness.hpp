#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "shardrand/dtype.hpp"

namespace bench {

/// Registered as BACKEND/SAMPLER/DTYPE/ELEMENTS/THREADS.
struct Case {
  std::string backend, sampler;
  shardrand::DType dtype;
  std::int64_t elements;
  int threads = 1;
};

/// Writes the case's elements once. Every case gets the same memory, with its pages already mapped.
using Body = std::function<void(void* out)>;

/// Reports `items_per_second` by the wall clock. `prepare` is not timed.
void add(const Case& which, const std::function<Body()>& prepare);

void add_cpu_cases();
void add_host_cases();
void add_identify_cases();
void add_peer_cases();
void add_gpu_cases();

}  // namespace bench
