#pragma once

#include <cstdint>
#include <vector>

#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/torch/multinomial.hpp"
#include "shardrand/detail/torch/summation.hpp"
#include "shardrand/detail/torch/tensor_rules.hpp"

namespace shardrand::detail {

/// `multinomial` of several samples with replacement. PyTorch divides a row by its total, takes its
/// running sums, and searches those for a uniform.
template <class Element>
class SamplerWithReplacement {
  using Sums = Summation<Element>;
  using Real = typename Sums::Real;

 public:
  /// It refuses whatever it cannot sample, before anything is written.
  SamplerWithReplacement(const ConstView& weights, const View& out, const Profile& profile,
                         bool deterministic)
      : weights_(weights),
        out_(out),
        profile_(profile),
        deterministic_(deterministic),
        rows_(weights.shape().size() == 2 ? weights.shape()[0] : 1),
        samples_(out.shape().end()[-1]),
        threads_per_row_((samples_ + 127) / 128 * 128),
        shares_(static_cast<std::size_t>(weights.shape().end()[-1])) {
    require_nvidia("several samples with replacement", profile);
    if (deterministic && !release_of(profile.torch).scans_deterministically) {
      refuse("torch", "expected 2.6 or later for deterministic sampling with replacement, which ",
             profile.torch, " does not have");
    }
    if (rows_ == 1 && !deterministic && shares_.size() > Sums::longest_fixed_row) {
      refuse("replacement", "one row of more than ", Sums::longest_fixed_row, " ", weights.dtype(),
             " weights is summed in an order that depends on the GPU's timing, got ",
             shares_.size(), "; torch.use_deterministic_algorithms(True) makes it replayable, and ",
             "`deterministic` reproduces that");
    }
    if (minimum(rows_, rows_per_pass) > INT32_MAX / threads_per_row_) {
      refuse("num_samples", "expected fewer than 2^31 in all, got ", out.shape());
    }
    for (std::int64_t row = 0; row < rows_; ++row) {
      read(row);
      const auto is_bad = [](Real weight) { return !(weight >= 0 && weight < HUGE_VAL); };
      const auto bad = std::find_if(shares_.begin(), shares_.end(), is_bad);
      if (bad != shares_.end()) refuse_weights(*bad, row);
      totals_.push_back(Sums::total(shares_));
      if (totals_.back() == 0) refuse_weights(0, row);
      if (is_bad(totals_.back())) {
        refuse("weights", "expected a sum that fits ", weights.dtype(), " in row ", row);
      }
    }
  }

  [[nodiscard]] std::uint64_t increment() const {
    return 4 * static_cast<std::uint64_t>((rows_ + rows_per_pass - 1) / rows_per_pass);
  }

  /// `fill(plan, view)` computes uniforms.
  template <class Fill>
  void sample(const PhiloxState& state, const Fill& fill) {
    constexpr std::int64_t batch = 1 << 14;
    std::vector<float> uniforms(static_cast<std::size_t>(minimum(batch, rows_ * samples_)));
    const std::int64_t columns = minimum(batch, samples_);
    for (std::int64_t row = 0, rows = 0; row < rows_; row += rows) {
      rows = minimum(minimum(batch / columns, rows_ - row), rows_per_pass - row % rows_per_pass);
      for (std::int64_t column = 0; column < samples_; column += columns) {
        const std::int64_t count = minimum(columns, samples_ - column);
        fill(plan_of_uniforms(state, row, rows, column, count),
             View{uniforms.data(), {rows, count}});
        for (std::int64_t i = 0; i < rows; ++i) {
          if (column == 0) scan(row + i);
          search(uniforms.data() + i * count, row + i, column, count);
        }
      }
    }
  }

 private:
  static constexpr std::int64_t rows_per_pass = 65535;  // the most that a grid has

  /// Each sample has a thread, which takes the first word of one block in each pass.
  [[nodiscard]] Plan plan_of_uniforms(const PhiloxState& state, std::int64_t row, std::int64_t rows,
                                      std::int64_t column, std::int64_t columns) const {
    const Shape shape{minimum(rows_, rows_per_pass), samples_};
    const Plan pass(uniforms_up_to_one<float>(profile_),
                    {state.after(4 * static_cast<Index>(row / rows_per_pass)),
                     AnyMapping::of<PointwiseMapping<4>>(),
                     {1 << 13, 4},
                     Split::none(static_cast<Index>(4 * shape[0] * threads_per_row_))},
                    shape, {4 * threads_per_row_, 4}, 4);
    Selection part = pass.selection();
    part.narrow(0, static_cast<Index>(row % rows_per_pass), static_cast<Index>(rows));
    part.narrow(1, static_cast<Index>(column), static_cast<Index>(columns));
    return {pass, part};
  }

  void read(std::int64_t row) {
    const auto* weight = static_cast<const Element*>(weights_.data()) + row * weights_.strides()[0];
    const std::int64_t step = weights_.strides().end()[-1];
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      shares_[i] = number_cast<Real>(weight[static_cast<std::int64_t>(i) * step]);
    }
  }

  void scan(std::int64_t row) {
    read(row);
    const Real total = totals_[static_cast<std::size_t>(row)];
    for (Real& share : shares_) share = Sums::rounded(share / total);
    sums_ = shares_;
    if (rows_ > 1) return Sums::scan_among(static_cast<std::size_t>(rows_), sums_);
    if (!deterministic_) return Sums::scan_alone(sums_);
    Sums::scan_deterministically(static_cast<std::size_t>(profile_.gpu.multiprocessors()), sums_);
  }

  /// Rounded sums can step down, so only PyTorch's own bisection gives its answers.
  void search(const float* uniforms, std::int64_t row, std::int64_t column,
              std::int64_t count) const {
    const std::int64_t step = out_.strides().end()[-1];
    auto* const samples = static_cast<std::int64_t*>(out_.data()) + row * out_.strides()[0];
    for (std::int64_t i = 0; i < count; ++i) {
      const Real uniform = Sums::rounded(uniforms[i]);
      std::size_t low = 0;
      for (std::size_t length = sums_.size(); length > 0;) {
        const auto is_below = static_cast<std::size_t>(sums_[low + length / 2] < uniform);
        low += (length / 2 + 1) & (0 - is_below);
        length = (length - is_below) / 2;
      }
      low = minimum(low, sums_.size() - 1);
      while (low > 0 && shares_[low] == 0) --low;
      samples[(column + i) * step] = static_cast<std::int64_t>(low);
    }
  }

  const ConstView& weights_;
  const View& out_;
  const Profile& profile_;
  bool deterministic_;
  std::int64_t rows_, samples_, threads_per_row_;
  std::vector<Real> totals_, shares_, sums_;
};

}  // namespace shardrand::detail
