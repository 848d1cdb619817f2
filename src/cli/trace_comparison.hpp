#pragma once

#include <vector>

#include "trace.hpp"

namespace shardrand::cli {

struct Cause {
  const char* member;
  const char* explanation;
};

/// If both members are empty, the two draws have equal values and leave their generators alike.
struct Comparison {
  std::vector<Cause> differences;  // the likeliest root comes first
  const char* why_unknown = nullptr;
};

/// Either line may be null, for a trace that has ended.
Comparison compare(const TraceLine& a, const TraceLine& b);

/// What a line says of a cause.
TraceLine value_of(const TraceLine& line, const Cause& cause);

}  // namespace shardrand::cli
