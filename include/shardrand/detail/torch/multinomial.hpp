#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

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
  if (categories > 1 << 24) {
    refuse("weights", "number of categories cannot exceed 2^24, got ", categories);
  }
}

/// `weight` is the first bad one of its row, or 0 if the row has nothing else.
[[noreturn]] inline void refuse_weights(double weight, std::int64_t row) {
  if (weight == 0) {
    refuse("weights", "invalid multinomial distribution (sum of probabilities <= 0) in row ", row);
  }
  refuse("weights", "probability tensor contains either `inf`, `nan` or element < 0, got ", weight,
         " in row ", row);
}

/// PyTorch's `topk` orders up to this many results with a bitonic network, which swaps equals.
inline constexpr int network_size = 32;

/// It takes ratios in falling order.
inline void sort_as_topk_does(Ratio* ratios, int count) {
  // The network starts from the columns' order, with those that equal the lowest at the end.
  const Ratio lowest = ratios[count - 1];
  const auto is_above = [&](const Ratio& one) { return outranks(one, lowest); };
  std::sort(ratios, std::partition_point(ratios, ratios + count, is_above),
            [](const Ratio& a, const Ratio& b) { return a.column < b.column; });
  std::optional<Ratio> slots[network_size];
  std::copy_n(ratios, count, slots);
  for (int size = 2; size <= network_size; size *= 2) {
    for (int stride = size / 2; stride > 0; stride /= 2) {
      for (int i = 0; i < network_size; ++i) {
        if ((i & stride) != 0) continue;
        std::optional<Ratio>& first = slots[i];
        std::optional<Ratio>& second = slots[i + stride];
        const bool are_ordered = !second || (first && outranks(*first, *second));
        if (are_ordered == ((i & size) != 0)) std::swap(first, second);
      }
    }
  }
  for (int i = 0; i < count; ++i) ratios[i] = slots[i].value_or(lowest);
}

/// The order of samples whose ratios are equal.
enum class TieOrder : std::uint8_t { by_column, of_topk };

/// Refuses the first bad row, or else writes the columns of the ratios.
inline void write_samples(TopRatios top, TieOrder ties, const View& out) {
  for (std::size_t row = 0; row < top.verdicts.size(); ++row) {
    if (top.verdicts[row] != 1) refuse_weights(top.verdicts[row], static_cast<std::int64_t>(row));
  }
  const int last = out.shape().size() - 1;
  const std::int64_t count = out.shape()[last];
  const auto are_tied = [](const Ratio& a, const Ratio& b) { return !outranks(a, b); };
  for (std::int64_t row = 0; row < static_cast<std::int64_t>(top.verdicts.size()); ++row) {
    Ratio* const best = top.best.data() + row * count;
    if (ties == TieOrder::of_topk && count <= network_size &&
        std::adjacent_find(best, best + count, are_tied) != best + count) {
      sort_as_topk_does(best, static_cast<int>(count));
    }
    std::int64_t* const samples = static_cast<std::int64_t*>(out.data()) + row * out.strides()[0];
    for (std::int64_t i = 0; i < count; ++i) samples[i * out.strides()[last]] = best[i].column;
  }
}

/// PyTorch has no keyed multinomial. Ours takes its newest exponential, in float32 and portable
/// math.
inline AnySampler keyed_noise_sampler() {
  const Arithmetic portable{Vendor::nvidia, Math::portable, false};
  return {scalar::ComplementExponentialSampler{{}, portable, 0, 1}, DType::float32};
}

}  // namespace shardrand::detail
