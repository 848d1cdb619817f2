#include "race.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "fill.hpp"
#include "parallel.hpp"
#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"

namespace shardrand::detail {
namespace {

/// Elements of noise that a thread holds at a time.
constexpr Index chunk_size = 4096;

struct Entrant {
  double ratio;
  std::int64_t column;
};

/// NaN outranks every number.
bool outranks(const Entrant& a, const Entrant& b) {
  return a.ratio > b.ratio || (std::isnan(a.ratio) && !std::isnan(b.ratio));
}

bool beats(const Entrant& a, const Entrant& b) {
  return outranks(a, b) || (!outranks(b, a) && a.column < b.column);
}

/// PyTorch's `topk` orders up to this many results with a bitonic network, which swaps equals.
constexpr int network_size = 32;

/// Takes entrants in falling order.
void sort_as_topk_does(Entrant* entrants, int count) {
  // The network starts from the columns' order, with those that equal the lowest at the end.
  const Entrant lowest = entrants[count - 1];
  const auto is_above = [&](const Entrant& entrant) { return outranks(entrant, lowest); };
  std::sort(entrants, std::partition_point(entrants, entrants + count, is_above),
            [](const Entrant& a, const Entrant& b) { return a.column < b.column; });
  std::optional<Entrant> slots[network_size];
  std::copy_n(entrants, count, slots);
  for (int size = 2; size <= network_size; size *= 2) {
    for (int stride = size / 2; stride > 0; stride /= 2) {
      for (int i = 0; i < network_size; ++i) {
        if ((i & stride) != 0) continue;
        std::optional<Entrant>& first = slots[i];
        std::optional<Entrant>& second = slots[i + stride];
        const bool are_ordered = !second || (first && outranks(*first, *second));
        if (are_ordered == ((i & size) != 0)) std::swap(first, second);
      }
    }
  }
  for (int i = 0; i < count; ++i) entrants[i] = slots[i].value_or(lowest);
}

/// The best of one row so far, as a heap with the worst of them in front.
class Leaders {
 public:
  Leaders(Entrant* heap, Index size) : heap_(heap), end_(heap + size) {}

  /// Columns come in rising order.
  template <class Real>
  void challenge(const Real* ratios, Index count, Index first_column) {
    auto to_beat = static_cast<Real>(heap_->ratio);
    for (Index i = 0; i < count; ++i) {
      if (ratios[i] <= to_beat) continue;
      const Entrant entrant{ratios[i], static_cast<std::int64_t>(first_column + i)};
      if (!beats(entrant, *heap_)) continue;
      std::pop_heap(heap_, end_, beats);
      end_[-1] = entrant;
      std::push_heap(heap_, end_, beats);
      to_beat = static_cast<Real>(heap_->ratio);
    }
  }

  void sort(TieOrder ties) {
    for (Entrant* end = end_; end != heap_; --end) {
      throw_if_cancelled();
      std::pop_heap(heap_, end, beats);
    }
    const auto are_tied = [](const Entrant& a, const Entrant& b) { return !outranks(a, b); };
    if (ties == TieOrder::of_topk && end_ - heap_ <= network_size &&
        std::adjacent_find(heap_, end_, are_tied) != end_) {
      sort_as_topk_does(heap_, static_cast<int>(end_ - heap_));
    }
  }

 private:
  Entrant* heap_;
  Entrant* end_;
};

class Race {
 public:
  Race(const ConstView& weights, const std::vector<Plan>& noise, Index samples, TieOrder ties)
      : weights_(weights),
        noise_(noise),
        is_matrix_(weights.shape().size() == 2),
        rows_(is_matrix_ ? static_cast<Index>(weights.shape()[0]) : 1),
        columns_(static_cast<Index>(weights.shape()[is_matrix_ ? 1 : 0])),
        ties_(ties),
        samples_(samples),
        rows_per_task_(noise.size() == 1 ? greater<Index>(chunk_size / columns_, 1) : 1),
        leaders_(rows_ * samples, Entrant{-1, 0}),
        verdicts_(rows_, 0) {}

  [[nodiscard]] Index tasks() const { return ceil_div(rows_, rows_per_task_); }

  void run(Index task) {
    const DefaultFloatEnvironment environment;
    const Index first_row = task * rows_per_task_;
    const Index rows = lesser(rows_per_task_, rows_ - first_row);
    visit_floating_type(weights_.dtype(), [&](auto tag) {
      using Weight = typename decltype(tag)::Type;
      if (noise_[0].dtype() == weights_.dtype()) return run_rows<Weight, Weight>(first_row, rows);
      run_rows<Weight, float>(first_row, rows);
    });
    for (Index row = first_row; row < first_row + rows; ++row) leaders_of(row).sort(ties_);
  }

  [[nodiscard]] std::optional<BadRow> first_bad_row() const {
    for (Index row = 0; row < rows_; ++row) {
      if (verdicts_[row] != 1) return BadRow{row, verdicts_[row]};
    }
    return std::nullopt;
  }

  void write(const View& out) const {
    const std::int64_t row_step = is_matrix_ ? out.strides()[0] : 0;
    const std::int64_t step = out.strides()[is_matrix_ ? 1 : 0];
    for (Index i = 0; i < leaders_.size(); ++i) {
      const std::int64_t address = static_cast<std::int64_t>(i / samples_) * row_step +
                                   static_cast<std::int64_t>(i % samples_) * step;
      static_cast<std::int64_t*>(out.data())[address] = leaders_[i].column;
    }
  }

 private:
  Leaders leaders_of(Index row) { return {&leaders_[row * samples_], samples_}; }

  template <class Weight, class Noise>
  void run_rows(Index first_row, Index rows) {
    const Plan& plan = noise_[noise_.size() == 1 ? 0 : first_row];
    const int column_dim = plan.shape().size() - 1;
    Noise noise[chunk_size];
    for (Index first = 0; first < columns_; first += chunk_size) {
      throw_if_cancelled();
      const Index count = lesser(chunk_size, columns_ - first);
      Selection chunk = plan.selection();
      if (column_dim == 1) chunk.narrow(0, first_row, rows);
      chunk.narrow(column_dim, first, count);
      const Plan part(plan, chunk);
      fill_on_threads(1, part, {noise, part.shape()});
      for (Index row = 0; row < rows; ++row) {
        run_chunk<Weight>(first_row + row, first, count, noise + row * count);
      }
    }
  }

  template <class Weight, class Noise>
  void run_chunk(Index row, Index first, Index count, const Noise* noise) {
    using Ratio = std::conditional_t<(sizeof(Noise) > sizeof(Weight)), Noise, Weight>;
    using Real = std::conditional_t<sizeof(Ratio) == 8, double, float>;
    const std::int64_t step = weights_.strides()[is_matrix_ ? 1 : 0];
    const Weight* const weights = static_cast<const Weight*>(weights_.data()) +
                                  static_cast<std::int64_t>(row) * weights_.strides()[0] +
                                  static_cast<std::int64_t>(first) * step;
    const auto weight_at = [=](Index i) {
      return number_cast<Real>(weights[static_cast<std::int64_t>(i) * step]);
    };
    const auto is_valid = [](Real weight) {
      return static_cast<int>(weight >= 0) &
             static_cast<int>(weight <= std::numeric_limits<Real>::max());
    };
    // Without a branch, so that the compiler vectorises it.
    Real ratios[chunk_size];
    int all_valid = 1;
    int any_positive = 0;
    for (Index i = 0; i < count; ++i) {
      const Real weight = weight_at(i);
      all_valid &= is_valid(weight);
      any_positive |= static_cast<int>(weight > 0);
      ratios[i] = number_cast<Real>(number_cast<Ratio>(weight / number_cast<Real>(noise[i])));
    }
    leaders_of(row).challenge(ratios, count, first);

    if (verdicts_[row] == 0) verdicts_[row] = any_positive;
    for (Index i = 0; all_valid == 0 && i < count; ++i) {
      if (is_valid(weight_at(i)) == 0) verdicts_[row] = weight_at(i);
    }
  }

  const ConstView& weights_;
  const std::vector<Plan>& noise_;
  bool is_matrix_;
  Index rows_, columns_;
  TieOrder ties_;
  Index samples_, rows_per_task_;
  std::vector<Entrant> leaders_;
  std::vector<double> verdicts_;  // for each row: 1 if it is good, or else a BadRow's weight
};

}  // namespace

std::optional<BadRow> race_on_threads(int most_threads, const ConstView& weights,
                                      const std::vector<Plan>& noise, TieOrder ties,
                                      const View& out) {
  require_threads(most_threads);
  for (const Plan& plan : noise) require_reachable(plan);
  Race race(weights, noise, static_cast<Index>(out.shape()[out.shape().size() - 1]), ties);
  run_in_parallel(threads_for(static_cast<Index>(numel(weights.shape())), most_threads),
                  race.tasks(), [&race](Index task) { race.run(task); });
  const std::optional<BadRow> bad = race.first_bad_row();
  if (!bad) race.write(out);
  return bad;
}

}  // namespace shardrand::detail
