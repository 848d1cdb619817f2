#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace shardrand::detail {

/// A weight that is divided by its noise.
struct Ratio {
  double ratio;
  std::int64_t column;
};

/// NaN outranks every number.
inline bool outranks(const Ratio& a, const Ratio& b) {
  return a.ratio > b.ratio || (std::isnan(a.ratio) && !std::isnan(b.ratio));
}

struct TopRatios {
  /// Each row's largest, in falling order. The first column wins a tie.
  std::vector<Ratio> best;
  /// For each row: 1, or a weight that is negative, infinite or NaN, or 0 if all weights are.
  std::vector<double> verdicts;
};

}  // namespace shardrand::detail
