#pragma once

#include <algorithm>
#include <cfloat>
#include <cstdint>
#include <type_traits>

#include "gpu/dispatch.hpp"
#include "gpu/top_k.hpp"
#include "shardrand/detail/plan/multinomial.hpp"

// Sampling without replacement on a GPU. It needs no memory besides its output, whose rows hold the
// best entries so far: one launch clears them, the next offers every column, and the last turns
// entries into samples.
namespace shardrand::detail::gpu {

/// The first element and the strides of a matrix, or of one row.
template <class Pointer>
struct Rows {
  Pointer data;
  std::int64_t row_step, step;

  template <class AnyView>
  static Rows of(const AnyView& view) {
    return {static_cast<Pointer>(view.data()), view.strides()[0], view.strides().end()[-1]};
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::int64_t address(Index row, std::uint32_t column) const {
    return static_cast<std::int64_t>(row) * row_step + column * step;
  }
};

enum class MultinomialPass : std::uint8_t { clear, offer, finish };

/// `Real` holds a ratio.
template <class Sampler, class Real>
struct MultinomialKernel {
  Sampler sampler;
  DType noise_dtype;
  Sections sections;
  Selection selection;
  int column_dim;  // of the selection
  RowStates states;
  std::uint64_t increment;
  Rows<const void*> weights;
  DType weights_dtype;
  Rows<std::int64_t*> out;
  Index first_row;
  std::uint32_t rows, columns, samples;
  TieOrder ties;
  MultinomialPass pass = MultinomialPass::clear;
  std::uint32_t workers = 1;  // that share each row

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    const std::uint32_t row = low_half(thread.number()) / workers;
    const std::uint32_t worker = low_half(thread.number()) % workers;
    if (row >= rows) return;
    switch (pass) {
      case MultinomialPass::clear: return Row(*this, first_row + row).clear(worker);
      case MultinomialPass::offer: return Row(*this, first_row + row).offer(worker);
      case MultinomialPass::finish: return Row(*this, first_row + row).finish(worker);
    }
  }

 private:
  class Row {
   public:
    SHARDRAND_HOST_DEVICE Row(const MultinomialKernel& kernel, Index number)
        : kernel_(kernel), number_(number), out_(kernel.out.data + kernel.out.address(number, 0)) {}

    SHARDRAND_HOST_DEVICE void clear(std::uint32_t worker) const {
      for (std::uint32_t i = worker; i < kernel_.samples; i += kernel_.workers) best().clear(i);
    }

    SHARDRAND_HOST_DEVICE void offer(std::uint32_t worker) const {
      const Index row_index = index_of_row();
      Section section = section_at(row_index + index_along_row(worker));
      Entry to_beat = no_entry;
      SHARDRAND_KEEP_LOOP
      for (std::uint32_t column = worker; column < kernel_.columns; column += kernel_.workers) {
        const Index index = row_index + index_along_row(column);
        if (index >= section.end) section = section_at(index);
        const Entry entry = entry_of(ratio_at(column, section, index), column);
        if ((entry | last_column) < to_beat) continue;
        to_beat = best().insert(entry, [this](Entry a, Entry b) { return beats(a, b); });
      }
    }

    /// Ties that need the network leave the whole row to one worker.
    SHARDRAND_HOST_DEVICE void finish(std::uint32_t worker) const {
      if (worker == 0) require_some_weight();
      const bool orders_ties = kernel_.ties == TieOrder::of_topk && kernel_.samples <= network_size;
      std::uint32_t tied = 0;
      SHARDRAND_KEEP_LOOP
      for (std::uint32_t i = 1; orders_ties && i < kernel_.samples; ++i) {
        if (compare(best()[i - 1], best()[i]) == 0) tied |= 1U << i;
      }
      SHARDRAND_KEEP_LOOP
      for (std::uint32_t i = worker; i < kernel_.samples; i += kernel_.workers) {
        out_[i * kernel_.out.step] = column_of(best()[i]);
      }
      if (tied != 0) order_ties(out_, kernel_.out.step, static_cast<int>(kernel_.samples), tied);
      if (worker == 0 && kernel_.states) *kernel_.states.offset(number_) += kernel_.increment;
    }

   private:
    [[nodiscard]] SHARDRAND_HOST_DEVICE TopK best() const {
      return {reinterpret_cast<Entry*>(out_), kernel_.out.step, kernel_.samples};
    }

    [[nodiscard]] SHARDRAND_HOST_DEVICE Index index_along_row(std::uint32_t column) const {
      return kernel_.selection.coordinate(kernel_.column_dim, column) *
             kernel_.selection.axes[kernel_.column_dim].stride;
    }
    [[nodiscard]] SHARDRAND_HOST_DEVICE Index index_of_row() const {
      const Index first = kernel_.column_dim == 0 ? 0 : number_ * kernel_.columns;
      return kernel_.selection.index_of(first) - index_along_row(0);
    }

    [[nodiscard]] SHARDRAND_HOST_DEVICE Section section_at(Index index) const {
      Section section = kernel_.sections.at(index);
      if (kernel_.states) {
        section.state.seed_tensor = kernel_.states.seed(number_);
        section.state.offset_tensor = kernel_.states.offset(number_);
      }
      section.state = section.state.loaded();
      return section;
    }

    [[nodiscard]] SHARDRAND_HOST_DEVICE Real weight_at(std::uint32_t column) const {
      const std::int64_t address = kernel_.weights.address(number_, column);
      return visit_floating_type(kernel_.weights_dtype, [&](auto tag) {
        using Weight = typename decltype(tag)::Type;
        return number_cast<Real>(static_cast<const Weight*>(kernel_.weights.data)[address]);
      });
    }

    [[nodiscard]] SHARDRAND_HOST_DEVICE Real rounded(Real x) const {
      if (kernel_.noise_dtype == DType::float16) return number_cast<Real>(number_cast<Float16>(x));
      return kernel_.noise_dtype == DType::bfloat16 ? number_cast<Real>(number_cast<BFloat16>(x))
                                                    : x;
    }

    [[nodiscard]] SHARDRAND_HOST_DEVICE Real ratio_at(std::uint32_t column, const Section& section,
                                                      Index index) const {
      constexpr auto largest = static_cast<Real>(sizeof(Real) == 8 ? DBL_MAX : FLT_MAX);
      const Real weight = weight_at(column);
      const BlockAndPlace source = section.block_and_place(index);
      const Real noise = rounded(value_at(kernel_.sampler, source.block, source.place));
      if (!(weight >= 0 && weight <= largest)) abort_kernel();
      return rounded(weight / noise);
    }

    [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint64_t whole_rank(Entry entry) const {
      const Index index = index_of_row() + index_along_row(column_of(entry));
      return rank_of(ratio_at(column_of(entry), section_at(index), index));
    }

    /// Has the sign of the first ratio less the second. An entry holds only a double's leading
    /// bits, so where those agree the ratios are computed again.
    [[nodiscard]] SHARDRAND_HOST_DEVICE int compare(Entry a, Entry b) const {
      std::uint64_t first = a >> column_bits;
      std::uint64_t second = b >> column_bits;
      const int unknown = sizeof(Real) == 8 && first == second ? 2 : 0;
      SHARDRAND_KEEP_LOOP
      for (int i = 0; i < unknown; ++i) {
        first = second;
        second = whole_rank(i == 0 ? a : b);
      }
      return int{first > second} - int{first < second};
    }

    [[nodiscard]] SHARDRAND_HOST_DEVICE bool beats(Entry a, Entry b) const {
      const int order = compare(a, b);
      return order == 0 ? a > b : order > 0;
    }

    /// The winner's weight nearly always settles it.
    SHARDRAND_HOST_DEVICE void require_some_weight() const {
      if (weight_at(column_of(best()[0])) > 0) return;
      SHARDRAND_KEEP_LOOP
      for (std::uint32_t column = 0; column < kernel_.columns; ++column) {
        if (weight_at(column) > 0) return;
      }
      abort_kernel();
    }

    const MultinomialKernel& kernel_;
    Index number_;
    std::int64_t* out_;
  };
};

// Doubles keep a second copy of a row's set-up in registers.
template <class Sampler>
inline constexpr unsigned thread_blocks_per_multiprocessor<MultinomialKernel<Sampler, double>> = 2;

/// Samples `rows` rows from `first_row` on, all with this plan.
template <class Sampler, class Real, class Api>
void launch_multinomial(const Launcher<Api>& launcher, const Multinomial& op, const Plan& noise,
                        Index first_row, Index rows, const View& out) {
  using Kernel = MultinomialKernel<Sampler, Real>;
  Kernel kernel{noise.sampler().as<Sampler>(),
                noise.dtype(),
                noise.sections(),
                noise.selection(),
                noise.shape().size() - 1,
                op.states,
                noise.reserved_words(),
                Rows<const void*>::of(op.weights),
                op.weights.dtype(),
                Rows<std::int64_t*>::of(out),
                first_row,
                low_half(rows),
                low_half(op.columns()),
                static_cast<std::uint32_t>(out.shape().end()[-1]),
                op.ties};
  const auto launch = [&](MultinomialPass pass, Index most_workers) {
    const Index threads = threads_for<Kernel>(launcher.device(), rows * most_workers);
    kernel.pass = pass;
    kernel.workers = low_half(maximum<Index>(threads / rows, 1));
    launcher.launch(kernel, thread_blocks_for(rows * kernel.workers));
  };
  // Every worker's first entry goes to memory, so more of them would only queue there.
  constexpr Index fewest_columns = 16;
  const Index workers_for_samples = ceil_div(kernel.samples, network_size);
  launch(MultinomialPass::clear, workers_for_samples);
  launch(MultinomialPass::offer, ceil_div(kernel.columns, fewest_columns));
  launch(MultinomialPass::finish, workers_for_samples);
}

template <class Api>
void run(const typename Api::Backend& backend, const Multinomial& op, const View& out) {
  if (op.rows() == 0) return;
  const Launcher<Api> launcher = launcher_for<Api>(
      backend, !op.states && std::any_of(op.noise.begin(), op.noise.end(), has_host_state));
  constexpr Index most_rows = 1 << 30;  // since a launch numbers its threads in 32 bits
  const bool share_a_plan = op.noise.size() == 1;
  for (Index first = 0, rows = 1; first < op.rows(); first += rows) {
    if (share_a_plan) rows = minimum(op.rows() - first, most_rows);
    const Plan& noise = op.noise[share_a_plan ? 0 : first];
    visit_kind(scalar::Samplers{}, noise.sampler().kind(), [&](auto tag) {
      using Sampler = typename decltype(tag)::Type;
      // Keys give float noise to weights of any dtype.
      if constexpr (std::is_same_v<Sampler, scalar::ComplementExponentialSampler>) {
        if (op.weights.dtype() == DType::float64) {
          return launch_multinomial<Sampler, double>(launcher, op, noise, first, rows, out);
        }
      }
      if constexpr (contains<Sampler>(typename Columns<PairingsOf<Exponential>>::Samplers{})) {
        launch_multinomial<Sampler, typename Sampler::Value>(launcher, op, noise, first, rows, out);
      } else {
        refuse("noise", "expected a draw of Exponential on a GPU, got another distribution's");
      }
    });
  }
}

}  // namespace shardrand::detail::gpu
