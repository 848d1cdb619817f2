#pragma once

#include <cstdint>
#include <vector>

#include "cpu/simd/targets.hpp"

// For tests and benchmarks. The choice is Highway's, and holds for the whole process.

/// The Highway targets that the library has and this machine runs.
inline std::vector<std::int64_t> runnable_targets() { return hwy::SupportedAndGeneratedTargets(); }

/// Makes fills use one target while it lives.
class OnTarget {
 public:
  explicit OnTarget(std::int64_t target) { choose(target); }
  ~OnTarget() { choose(0); }
  OnTarget(const OnTarget&) = delete;
  OnTarget& operator=(const OnTarget&) = delete;

 private:
  static void choose(std::int64_t target) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }
};
