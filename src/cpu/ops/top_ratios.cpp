#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "cpu/fill/fill.hpp"
#include "cpu/parallel.hpp"
#include "shardrand/detail/backends/cpu.hpp"
#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"

namespace shardrand::detail {
namespace {

/// Elements of noise that a thread holds at a time.
constexpr Index chunk_size = 4096;

bool beats(const Ratio& a, const Ratio& b) {
  return outranks(a, b) || (!outranks(b, a) && a.column < b.column);
}

/// The best of one row so far, as a heap with the worst of them in front.
class TopK {
 public:
  TopK(Ratio* heap, Index size) : heap_(heap), end_(heap + size) {}

  /// Columns come in rising order.
  template <class Real>
  void offer(const Real* ratios, Index count, Index first_column) {
    auto to_beat = static_cast<Real>(heap_->ratio);
    for (Index i = 0; i < count; ++i) {
      if (ratios[i] <= to_beat) continue;
      const Ratio next{ratios[i], static_cast<std::int64_t>(first_column + i)};
      if (!beats(next, *heap_)) continue;
      std::pop_heap(heap_, end_, beats);
      end_[-1] = next;
      std::push_heap(heap_, end_, beats);
      to_beat = static_cast<Real>(heap_->ratio);
    }
  }

  void sort() {
    for (Ratio* end = end_; end != heap_; --end) {
      throw_if_cancelled();
      std::pop_heap(heap_, end, beats);
    }
  }

 private:
  Ratio* heap_;
  Ratio* end_;
};

class RatioSearch {
 public:
  RatioSearch(const Multinomial& op, Index samples)
      : weights_(op.weights),
        noise_(op.noise),
        states_(op.states),
        rows_(op.rows()),
        columns_(op.columns()),
        samples_(samples),
        rows_per_task_(noise_.size() == 1 && !states_ ? maximum<Index>(chunk_size / columns_, 1)
                                                      : 1),
        best_(rows_ * samples, Ratio{-1, 0}),
        verdicts_(rows_, 0) {}

  [[nodiscard]] Index tasks() const { return ceil_div(rows_, rows_per_task_); }

  void run(Index task) {
    const DefaultFloatEnvironment environment;
    const Index first_row = task * rows_per_task_;
    const Index rows = minimum(rows_per_task_, rows_ - first_row);
    visit_floating_type(weights_.dtype(), [&](auto tag) {
      using Weight = typename decltype(tag)::Type;
      if (noise_[0].dtype() == weights_.dtype()) return run_rows<Weight, Weight>(first_row, rows);
      run_rows<Weight, float>(first_row, rows);
    });
    for (Index row = first_row; row < first_row + rows; ++row) best_of(row).sort();
  }

  [[nodiscard]] TopRatios result() && { return {std::move(best_), std::move(verdicts_)}; }

 private:
  TopK best_of(Index row) { return {&best_[row * samples_], samples_}; }

  [[nodiscard]] Plan noise_of(Index row) const {
    if (states_) return with_state_tensors(noise_[0], states_.seed(row), states_.offset(row));
    return noise_[noise_.size() == 1 ? 0 : row];
  }

  template <class Weight, class Noise>
  void run_rows(Index first_row, Index rows) {
    const Plan plan = noise_of(first_row);
    const int column_dim = plan.shape().size() - 1;
    Noise noise[chunk_size];
    for (Index first = 0; first < columns_; first += chunk_size) {
      throw_if_cancelled();
      const Index count = minimum(chunk_size, columns_ - first);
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
    const std::int64_t step = weights_.strides().end()[-1];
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
    best_of(row).offer(ratios, count, first);

    if (verdicts_[row] == 0) verdicts_[row] = any_positive;
    for (Index i = 0; all_valid == 0 && i < count; ++i) {
      if (is_valid(weight_at(i)) == 0) verdicts_[row] = weight_at(i);
    }
  }

  const ConstView& weights_;
  const std::vector<Plan>& noise_;
  RowStates states_;
  Index rows_, columns_, samples_, rows_per_task_;
  std::vector<Ratio> best_;
  std::vector<double> verdicts_;
};

}  // namespace

TopRatios top_ratios(const Cpu& cpu, const Multinomial& op, Index count) {
  require_threads(cpu.threads);
  for (const Plan& plan : op.noise) require_reachable(plan);
  for (Index row = 0; op.states && row < op.rows(); ++row) {
    require_reachable({0, 0, op.states.seed(row), op.states.offset(row)},
                      op.noise[0].reserved_words());
  }
  RatioSearch search(op, count);
  run_in_parallel(threads_for(op.rows() * op.columns(), cpu.threads), search.tasks(),
                  [&search](Index task) { search.run(task); });
  return std::move(search).result();
}

}  // namespace shardrand::detail
