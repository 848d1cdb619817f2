#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <numeric>

#include "shardrand/detail/evaluate/workers.hpp"
#include "shardrand/detail/plan/inputs.hpp"
#include "shardrand/engine.hpp"

namespace shardrand::detail {

/// A GPU needs a constant bound to keep a batch in registers.
SHARDRAND_CALLS_EITHER_SIDE
template <int Capacity, class Body>
SHARDRAND_HOST_DEVICE void for_each_in_batch(int count, const Body& body) {
  SHARDRAND_UNROLL
  for (int i = 0; i < (on_device ? Capacity : count); ++i) {
    if (i < count) body(i);
  }
}

/// Evenly spaced elements of a tensor.
template <class Pointer>
struct Elements {
  Pointer data;
  DType dtype;
  std::int64_t address, step;
  int count;
};

// These two do not depend on the op, so that a host compiles each once.

template <int Capacity, class Real>
struct LoadBatch {
  Elements<const void*> from;
  Real* to;

  SHARDRAND_HOST_DEVICE void operator()() const {
    visit_floating_type(from.dtype, [this](auto tag) {
      const auto* data = static_cast<const typename decltype(tag)::Type*>(from.data) + from.address;
      for_each_in_batch<Capacity>(from.count, [=, to = to, step = from.step](int i) {
        to[i] = number_cast<Real>(data[i * step]);
      });
    });
  }
};

template <int Capacity, class Result>
struct StoreBatch {
  const Result* from;
  Elements<void*> to;

  SHARDRAND_HOST_DEVICE void operator()() const {
    visit_element_type(to.dtype, [this](auto tag) {
      using Element = typename decltype(tag)::Type;
      Element* const data = static_cast<Element*>(to.data) + to.address;
      for_each_in_batch<Capacity>(to.count, [=, from = from, step = to.step](int i) {
        data[i * step] = to_element<Element>(from[i]);
      });
    });
  }
};

/// Some elements of an op, with their inputs.
template <class Real>
struct InputList {
  static constexpr int capacity = 1024;

  int count = 0;
  std::uint32_t indices[capacity];
  Real values[2][capacity];
};

/// Runs one loop over a batch. A back end may bring its own, to compile it for other instructions.
struct RunInPlace {
  SHARDRAND_CALLS_EITHER_SIDE
  template <class Loop>
  SHARDRAND_HOST_DEVICE static void run(const Loop& loop) {
    loop();
  }
};

/// An op that reads tensors, bound to its memory. It serves every back end, which only says what
/// elements to do, by their numbers in the order of the indices. `Op` is a row of `TensorOps`.
///
/// It works in batches, so that it looks at a dtype once for many elements.
template <class Op, class Runner = RunInPlace>
class BoundTensorOp {
  using Function = typename Op::Function;
  using Mapping = typename Op::Mapping;
  using Real = typename Function::Real;
  static constexpr int inputs = static_cast<int>(std::size(Function::inputs));
  using Layout = LayoutOfViews<1 + inputs>;
  static constexpr bool shares_engines = Function::takes_engine && Mapping::places > 1;

 public:
  /// A GPU's thread takes the elements that share a block.
  static constexpr int batch_on_device = Mapping::neighbours;

  BoundTensorOp(const Function& function, const Plan& plan, const Inputs& views, const View& out)
      : function_(function),
        sampler_(plan.sampler().as<typename Op::Sampler>()),
        sections_(plan.sections()),
        layout_(plan.selection(),
                [&](int view, int dim) {
                  if (dim >= out.shape().size()) return std::int64_t{1};  // a dim that was dropped
                  if (view == 0) return out.strides()[dim];
                  const ConstView& input = views[view - 1];
                  const int own = dim - (out.shape().size() - input.shape().size());
                  return own >= 0 && input.shape()[own] > 1 ? input.strides()[own] : 0;
                }),
        out_(out.data()),
        out_dtype_(out.dtype()) {
    for (int i = 0; i < inputs; ++i) inputs_[i] = {views[i].data(), views[i].dtype()};
    if constexpr (shares_engines) require_whole_groups();
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index size() const { return layout_.size(); }

  /// Refuses the first input that the function does not accept. Only a host can do so beforehand.
  void require_accepted(Index first, Index end) const {
    for_each_batch(first, end, [](const Batch& batch) {
      bool is_accepted = false;
      Runner::run([&] { is_accepted = batch.is_accepted(); });
      if (is_accepted) return;
      for (int i = 0; i < batch.count * inputs; ++i) {
        const Real x = batch.values[i % inputs][i / inputs];
        const InputWords words = Function::inputs[i % inputs];
        if (!Function::accepts(i % inputs, x))
          refuse(words.name, "expected ", words.expected, ", got ", double{x});
      }
    });
  }

  /// Writes these elements, given the sampler's values for them.
  template <class Value>
  void apply(Index first, Index end, const Value* randoms) const {
    for_each_batch(first, end, [&](const Batch& batch) {
      write(batch, [randoms](int i) { return randoms[i]; });
      randoms += batch.count;
    });
  }

  /// Writes these elements through `replace(list)`, which turns the first inputs into results. A
  /// list joins short runs, so that they fill SIMD vectors too.
  template <class Replace>
  void apply_to_lists(Index first, Index end, const Replace& replace) const {
    using List = InputList<Real>;
    for (; first < end; first += List::capacity) {
      List list;
      Pair<std::int64_t> runs[List::capacity];  // each one's address and length
      int run_count = 0;
      for_each_batch(first, minimum(first + List::capacity, end), [&](const Batch& batch) {
        runs[run_count++] = {batch.run.addresses[0], batch.count};
        std::iota(list.indices + list.count, list.indices + list.count + batch.count,
                  low_half(batch.run.index));
        for (int input = 0; input < inputs; ++input) {
          std::copy_n(batch.values[input], batch.count, list.values[input] + list.count);
        }
        list.count += batch.count;
      });
      replace(list);
      const Real* next = list.values[0];
      for (int run = 0; run < run_count; next += runs[run++].second) {
        store(next, runs[run].first, static_cast<int>(runs[run].second));
      }
    }
  }

  /// Writes these elements, and finds their words one by one. It returns false if some input is not
  /// accepted. It reads state tensors, so it must run where they live.
  SHARDRAND_HOST_DEVICE bool apply(Index first,
                                   Index end) const {  // NOLINT(modernize-use-nodiscard)
    Finder finder{sections_.at(layout_.element(first).index)};
    if constexpr (shares_engines) {
      return apply_to_threads(first, end, finder);
    } else {
      bool is_accepted = true;
      for_each_batch(first, end, [&](const Batch& batch) {
        is_accepted = is_accepted && batch.is_accepted();
        if (!is_accepted) return;
        write(batch,
              [&](int i) { return random_at(batch.run.index + static_cast<Index>(i), finder); });
      });
      return is_accepted;
    }
  }

 private:
  static constexpr int capacity = on_device ? batch_on_device : 256;

  struct Batch {
    typename Layout::Run run;
    int count;
    Real values[inputs][capacity];

    [[nodiscard]] SHARDRAND_HOST_DEVICE bool is_accepted() const {
      int all = 1;
      SHARDRAND_UNROLL
      for (int input = 0; input < inputs; ++input) {
        for_each_in_batch<capacity>(
            count, [&](int i) { all &= int{Function::accepts(input, values[input][i])}; });
      }
      return all != 0;
    }
  };

  /// It remembers the last block, since neighbours may share it.
  struct Finder {
    Section section;
    Index iteration_start = 0, iteration_end = 0, iteration = 0;
    std::uint32_t slot = 0;
    bool has_block = false;
    Block block{};
  };

  SHARDRAND_CALLS_EITHER_SIDE
  template <class Visitor>
  SHARDRAND_HOST_DEVICE void for_each_batch(Index first, Index end, const Visitor& visit) const {
    SHARDRAND_KEEP_LOOP
    while (first < end) {
      Batch batch;
      batch.run = layout_.run_at(first);
      batch.count =
          static_cast<int>(minimum(minimum(batch.run.count, end - first), Index{capacity}));
      SHARDRAND_UNROLL
      for (int input = 0; input < inputs; ++input) {
        Runner::run(LoadBatch<capacity, Real>{
            {inputs_[input].data, inputs_[input].dtype, batch.run.addresses[1 + input],
             layout_.step(layout_.last(), 1 + input), batch.count},
            batch.values[input]});
      }
      visit(batch);
      first += static_cast<Index>(batch.count);
    }
  }

  /// An element continues the words of those before it in its thread, so it needs their inputs.
  void require_whole_groups() const {
    for (Index first = 0; first < size(); first += Mapping::group) {
      const Index last = minimum<Index>(first + Mapping::group, size()) - 1;
      const Index index = layout_.element(first).index;
      if (index % Mapping::group == 0 && layout_.element(last).index - index == last - first)
        continue;
      refuse("draw", "expected a part that holds whole groups of ", Mapping::group,
             " elements, which depend on each other's inputs; fill a larger part, and slice that");
    }
  }

  /// Whoever has the first element of a thread writes all of that thread's, and no others.
  SHARDRAND_HOST_DEVICE bool apply_to_threads(Index first, Index end, Finder& finder) const {
    bool is_accepted = true;
    SHARDRAND_KEEP_LOOP
    for (; first < end; ++first) {
      if (first % Mapping::group >= Mapping::thread_block) continue;
      Engine engine = random_at(layout_.element(first).index, finder);
      const Index stop = minimum(first + Mapping::group, size());
      SHARDRAND_KEEP_LOOP
      for (Index element = first; element < stop; element += Mapping::thread_block) {
        for_each_batch(element, element + 1, [&](const Batch& batch) {
          is_accepted = is_accepted && batch.is_accepted();
          if (is_accepted) write(batch, [shared = &engine](int) -> Engine& { return *shared; });
        });
      }
    }
    return is_accepted;
  }

  SHARDRAND_HOST_DEVICE auto random_at(Index index, Finder& finder) const {
    Section& section = finder.section;
    if (index >= finder.iteration_end) {
      if (index >= section.end) section = sections_.at(index);
      section.state = section.state.loaded();
      finder.iteration = section.iteration_of(index);
      finder.iteration_start = section.start_of(finder.iteration);
      finder.iteration_end = minimum(section.start_of(finder.iteration + 1), section.end);
      finder.has_block = false;
    }
    const auto mapping = with_slots<Mapping>(section.mapping.slots());
    const SlotAndPlace where = mapping.slot_and_place_of(low_half(index - finder.iteration_start));
    const Block counter = mapping.counter(section.state.offset, finder.iteration, where.slot);
    if constexpr (Function::takes_engine) {
      return Engine(section.state.seed, join(counter[3], counter[2]),
                    4 * join(counter[1], counter[0]));
    } else {
      if (!finder.has_block || finder.slot != where.slot) {
        finder.block = philox_with<full_product, 0, Mapping::rounds>(section.state.seed, counter);
      }
      finder.slot = where.slot;
      finder.has_block = true;
      const BlockAndPlace words = Mapping::choose(finder.block, where.place);
      return value_at(sampler_, words.block, words.place);
    }
  }

  SHARDRAND_CALLS_EITHER_SIDE
  template <class RandomAt>
  SHARDRAND_HOST_DEVICE void write(const Batch& batch, const RandomAt& random_at) const {
    const auto result_at = [&](int i) {
      if constexpr (inputs == 1) {
        return evaluate(function_, random_at(i), batch.values[0][i]);
      } else {
        return evaluate(function_, random_at(i), batch.values[0][i], batch.values[1][i]);
      }
    };
    decltype(result_at(0)) results[capacity];
    std::conditional_t<is_over_lanes<Function>, RunInPlace, Runner>::run([&] {
      for_each_in_batch<capacity>(batch.count, [&](int i) { results[i] = result_at(i); });
    });
    store(results, batch.run.addresses[0], batch.count);
  }

  template <class Result>
  SHARDRAND_HOST_DEVICE void store(const Result* results, std::int64_t address, int count) const {
    Runner::run(StoreBatch<capacity, Result>{
        results, {out_, out_dtype_, address, layout_.step(layout_.last()), count}});
  }

  struct Input {
    const void* data;
    DType dtype;
  };

  Function function_;
  typename Op::Sampler sampler_;
  Sections sections_;
  Layout layout_;
  Input inputs_[inputs];
  void* out_;
  DType out_dtype_;
};

}  // namespace shardrand::detail
