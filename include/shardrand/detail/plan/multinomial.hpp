#pragma once

#include <cstdint>
#include <vector>

#include "shardrand/detail/base/config.hpp"
#include "shardrand/detail/plan/state_tensors.hpp"

namespace shardrand::detail {

/// The bits that hold the number of a category.
inline constexpr int column_bits = 24;
inline constexpr std::uint32_t last_column = (1U << column_bits) - 1;

/// The order of samples whose ratios are equal.
enum class TieOrder : std::uint8_t { by_column, of_topk };

/// All that a back end sees of sampling without replacement. A row's samples are the columns with
/// the largest ratios of weight to noise, in falling order, and the first column wins a tie. Ratios
/// are rounded to the wider of the two dtypes.
struct Multinomial {
  ConstView weights;
  /// One plan of the weights' shape, or a plan of one dim for each row. With `states`, all rows
  /// share one plan of one dim.
  std::vector<Plan> noise;
  TieOrder ties = TieOrder::of_topk;
  /// The back end moves each offset past the plan's words.
  RowStates states = {};

  [[nodiscard]] Index rows() const {
    return weights.shape().size() == 2 ? static_cast<Index>(weights.shape()[0]) : 1;
  }
  [[nodiscard]] Index columns() const { return static_cast<Index>(weights.shape().end()[-1]); }
};

/// Up to this many samples pass through a bitonic network under `TieOrder::of_topk`.
inline constexpr int network_size = 32;

/// Puts a row's samples, which come in falling order, through that network. It swaps equals. Bit i
/// of `ties` is set if sample i has the ratio of the one before it.
SHARDRAND_HOST_DEVICE inline void order_ties(std::int64_t* samples, std::int64_t step, int count,
                                             std::uint32_t ties) {
  // Each sample gets a level above its column's bits, which orders it as its ratio does.
  int first_of_lowest = 0;
  SHARDRAND_KEEP_LOOP
  for (int i = 0; i < count; ++i) {
    if ((ties >> i & 1) == 0) first_of_lowest = i;
    samples[i * step] |= (network_size - first_of_lowest) << column_bits;
  }
  // The network starts from the columns' order, with those of the lowest level at the end.
  SHARDRAND_KEEP_LOOP
  for (int next = 1; next < first_of_lowest; ++next) {
    const std::int64_t sample = samples[next * step];
    int i = next;
    for (; i > 0 && (samples[(i - 1) * step] & last_column) > (sample & last_column); --i) {
      samples[i * step] = samples[(i - 1) * step];
    }
    samples[i * step] = sample;
  }

  constexpr std::uint32_t padding = 0;
  constexpr int stages = 5;
  static_assert(1 << stages == network_size);
  std::uint32_t wires[network_size];
  SHARDRAND_UNROLL
  for (int i = 0; i < network_size; ++i) {
    wires[i] = i < count ? static_cast<std::uint32_t>(samples[i * step]) : padding;
  }
  SHARDRAND_UNROLL
  for (int stage = 0; stage < stages; ++stage) {
    SHARDRAND_UNROLL
    for (int bit = stages - 1; bit >= 0; --bit) {
      SHARDRAND_UNROLL
      for (int i = 0; i < network_size; ++i) {
        const int other = i | 1 << bit;
        if (bit > stage || other == i) continue;
        const std::uint32_t first = wires[i];
        const std::uint32_t second = wires[other];
        const bool are_ordered = second == padding || first > (second | last_column);
        const bool swaps = are_ordered == ((i & 2 << stage) != 0);
        wires[i] = swaps ? second : first;
        wires[other] = swaps ? first : second;
      }
    }
  }
  // Unrolled, this loop would have a GPU hold every address in registers since the loads.
  SHARDRAND_KEEP_LOOP
  for (int i = 0; i < count; ++i) {
    samples[i * step] = wires[0] & last_column;
    SHARDRAND_UNROLL
    for (int wire = 1; wire < network_size; ++wire) wires[wire - 1] = wires[wire];
  }
}

}  // namespace shardrand::detail
