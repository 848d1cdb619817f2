#pragma once

#include <cstdint>

#include "shardrand/detail/plan/multinomial.hpp"
#include "shardrand/detail/torch/checks.hpp"
#include "shardrand/detail/torch/keys.hpp"
#include "shardrand/detail/torch/layout.hpp"
#include "shardrand/detail/values/ratios.hpp"
#include "shardrand/view.hpp"

// PyTorch samples categories by dividing each weight by an exponential, and taking the largest
// ratios. Errors are in its words, which programs look for.
namespace shardrand::detail {

inline void require_multinomial(const ConstView& weights, const View& out, bool replacement) {
  const Shape& shape = weights.shape();
  require_dtype("multinomial", weights.dtype(), Accepts::floating);
  if (shape.size() != 1 && shape.size() != 2) {
    refuse("weights", "prob_dist must be 1 or 2 dim, got ", shape);
  }
  const bool same_rows =
      out.shape().size() == shape.size() && (shape.size() == 1 || out.shape()[0] == shape[0]);
  if (out.dtype() != DType::int64 || !same_rows) {
    refuse("view", "expected int64 with a row of samples for each row of ", shape, ", got ",
           out.dtype(), " ", out.shape());
  }
  const std::int64_t categories = shape[shape.size() - 1];
  const std::int64_t samples = out.shape()[shape.size() - 1];
  if (samples == 0) refuse("num_samples", "cannot sample n_sample <= 0 samples");
  if (samples > categories && !(replacement && categories > 0)) {
    refuse("num_samples", "cannot sample n_sample > prob_dist.size(-1) samples without ",
           "replacement, got ", samples, " of ", categories);
  }
  if (categories > 1 << column_bits) {
    refuse("weights", "number of categories cannot exceed 2^24, got ", categories);
  }
}

/// Each view has an element for each row, along its first dim.
inline RowStates row_states(const ConstView& seeds, const View& offsets, Index rows) {
  const auto step_of = [rows](const char* subject, const ConstView& view) {
    const bool is_64_bit = view.dtype() == DType::int64 || view.dtype() == DType::uint64;
    const bool fits = static_cast<Index>(numel(view.shape())) == rows &&
                      (rows <= 1 || static_cast<Index>(view.shape()[0]) == rows);
    if (!is_64_bit || !fits) {
      refuse(subject, "expected an int64 or uint64 for each of ", rows, " rows, got ", view.dtype(),
             " ", view.shape());
    }
    return rows > 1 ? view.strides()[0] : 0;
  };
  const RowStates states{static_cast<const std::uint64_t*>(seeds.data()),
                         static_cast<std::uint64_t*>(offsets.data()), step_of("seed", seeds),
                         step_of("offset", offsets)};
  if (rows > 0 && states.seeds == states.offsets) {
    refuse("offset", "expected its own memory, got the seed's");
  }
  return states;
}

/// `weight` is the first bad one of its row, or 0 if the row has nothing else.
[[noreturn]] inline void refuse_weights(double weight, std::int64_t row) {
  if (weight == 0) {
    refuse("weights", "invalid multinomial distribution (sum of probabilities <= 0) in row ", row);
  }
  refuse("weights", "probability tensor contains either `inf`, `nan` or element < 0, got ", weight,
         " in row ", row);
}

/// Refuses the first bad row, or else writes the columns of the ratios.
inline void write_samples(const TopRatios& top, TieOrder ties, const View& out) {
  for (std::size_t row = 0; row < top.verdicts.size(); ++row) {
    if (top.verdicts[row] != 1) refuse_weights(top.verdicts[row], static_cast<std::int64_t>(row));
  }
  const std::int64_t count = out.shape().end()[-1];
  const std::int64_t step = out.strides().end()[-1];
  const bool orders_ties = ties == TieOrder::of_topk && count <= network_size;
  for (std::int64_t row = 0; row < static_cast<std::int64_t>(top.verdicts.size()); ++row) {
    const Ratio* const best = top.best.data() + row * count;
    std::int64_t* const samples = static_cast<std::int64_t*>(out.data()) + row * out.strides()[0];
    std::uint32_t tied = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      samples[i * step] = best[i].column;
      if (orders_ties && i > 0 && !outranks(best[i - 1], best[i])) tied |= 1U << i;
    }
    if (tied != 0) order_ties(samples, step, static_cast<int>(count), tied);
  }
}

/// PyTorch has no keyed multinomial. Ours takes its newest exponential, in float32 and portable
/// math.
inline AnySampler keyed_noise_sampler() {
  const Arithmetic portable{Vendor::nvidia, Math::portable, false};
  return {scalar::ComplementExponentialSampler{{}, portable, 0, 1}, DType::float32};
}

}  // namespace shardrand::detail
