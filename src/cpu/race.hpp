#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shardrand/detail/plan.hpp"

namespace shardrand::detail {

/// A row that cannot be raced. `weight` is negative, infinite or NaN, or 0 if all of them are.
struct BadRow {
  Index row;
  double weight;
};

/// The order of samples whose ratios are equal.
enum class TieOrder : std::uint8_t { by_column, of_topk };

/// Writes, for each row, the columns with the largest ratios of weight to noise, in falling order.
/// Ratios are rounded to the wider of the two dtypes. The first column wins a tie, and NaN beats
/// all. If a row is bad, the first such is returned, and nothing is written.
///
/// `noise` holds one plan of the weights' shape, or a plan of one dim for each row. Only a small
/// part of it is in memory at a time.
std::optional<BadRow> race_on_threads(int most_threads, const ConstView& weights,
                                      const std::vector<Plan>& noise, TieOrder ties,
                                      const View& out);

}  // namespace shardrand::detail
