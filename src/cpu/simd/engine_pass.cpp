#include "cpu/simd/engine_pass.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "cpu/simd/kernels.hpp"
#include "cpu/simd/targets.hpp"
#include "shardrand/detail/evaluate/tensor_op.hpp"

// More would double the build time of these long functions, and gain little.
#define SHARDRAND_VECTORS_OF_WORDS 2

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/engine_pass.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

#include "cpu/simd/target_lanes.inl"

#if SHARDRAND_VECTORS && HWY_NATIVE_FMA

#include "cpu/simd/philox_rounds.inl"

/// An engine for each lane, at its own subsequence. Each moves on only when a word is wanted of it.
struct Engines {
  std::uint64_t seed;
  U32 counter[3];
  U32 words[4] = {0U, 0U, 0U, 0U};
  U32 left = 0U;

  SHARDRAND_LANE_FN Engines(std::uint64_t its_seed, std::uint64_t block, const U32& subsequences)
      : seed(its_seed), counter{low_half(block), high_half(block), subsequences} {}
};

SHARDRAND_LANE_FN void take_block(Engines& engines, const Flags& is_wanted, U32 (&words)[4]) {
  U32(&counter)[3] = engines.counter;
  for (int word = 0; word < 4; ++word) words[word] = word < 3 ? counter[word] : 0U;
  philox_in_place(low_half(engines.seed), high_half(engines.seed), words);
  counter[0] = counter[0] - is_wanted.words;
  counter[1] = counter[1] - (is_wanted && counter[0] == 0U).words;
}

SHARDRAND_LANE_FN void next_block(Engines& engines, U32 (&words)[4]) {
  take_block(engines, Flags(~0U), words);
}

HWY_NOINLINE void refill(Engines& engines, const Flags& is_empty) {
  U32 words[4];
  take_block(engines, is_empty, words);
  for (int word = 0; word < 4; ++word) {
    engines.words[word] = select(is_empty, words[word], engines.words[word]);
  }
  engines.left = engines.left | (is_empty.words & 4U);
}

SHARDRAND_LANE_FN U32 next_word(Engines& engines, const Flags& is_wanted) {
  if (const Flags is_empty = is_wanted && engines.left == 0U; any(is_empty)) {
    refill(engines, is_empty);
  }
  const U32 first = engines.words[0];
  for (int word = 0; word < 3; ++word) {
    engines.words[word] = select(is_wanted, engines.words[word + 1], engines.words[word]);
  }
  engines.left = engines.left + is_wanted.words;
  return first;
}

/// Where each element has an engine, those that want the same method and attempt go together.
template <class Function, class List>
void by_attempts(const Function& function, const PhiloxState& start, List& list) {
  using Real = typename Function::Real;
  std::copy_n(list.values[0], list.count, list.values[1]);
  const Real* inputs = list.values[1];
  for (int method = 0; method < Function::methods; ++method) {
    int pending[List::capacity];
    int count = 0;
    for (int i = 0; i < list.count; ++i) {
      pending[count] = i;
      count += int{Function::method_of(inputs[i]) == method};
    }
    for (std::uint64_t skipped = 0; count > 0; skipped += Function::words_of_attempt) {
      const int end = std::exchange(count, 0);
      for (int first = 0; first < end; first += int{lane_count}) {
        const int used = std::min(end - first, int{lane_count});
        std::uint32_t subsequences[lane_count];
        Real values[lane_count];
        for (int lane = 0; lane < int{lane_count}; ++lane) {
          const int i = pending[first + std::min(lane, used - 1)];
          subsequences[lane] = list.indices[i];
          values[lane] = inputs[i];
        }
        Engines engines(start.seed, start.offset / 4 + skipped / 4, load(subsequences));
        for (std::uint64_t word = 0; word < skipped % 4; ++word) next_word(engines, Flags(~0U));
        store(function(method, engines, load(values)), values);
        for (int lane = 0; lane < used; ++lane) {
          const int i = pending[count] = pending[first + lane];
          list.values[0][i] = values[lane];
          count += int{values[lane] < 0};
        }
      }
    }
  }
}

/// Where a thread's elements share an engine, a list is one group, and each lane is a thread.
template <class Mapping, class Function, class List>
void by_threads(const Function& function, const PhiloxState& start, List& list) {
  static_assert(List::capacity == Mapping::group && Function::words_of_attempt == 0);
  for (auto& values : list.values) std::fill(values + list.count, std::end(values), 0);
  std::uint32_t slots[Mapping::thread_block];
  std::iota(slots, std::end(slots), Mapping::slot_and_place_of(list.indices[0]).slot);
  for (int thread = 0; thread < int{Mapping::thread_block}; thread += int{lane_count}) {
    Engines engines(start.seed, start.offset / 4, load(slots + thread));
    for (int i = thread; i < list.count; i += int{Mapping::thread_block}) {
      store(function(0, engines, load(list.values[0] + i), load(list.values[1] + i)),
            list.values[0] + i);
    }
  }
}

template <class Op>
void engine_pass(const void* bytes, const PhiloxState& start, void* any_list) {
  typename Op::Function function;
  std::memcpy(&function, bytes, sizeof function);
  auto& list = *static_cast<InputList<typename Op::Function::Real>*>(any_list);
  if constexpr (std::is_same_v<typename Op::Mapping, EngineMapping<1>>) {
    by_attempts(function, start, list);
  } else {
    by_threads<typename Op::Mapping>(function, start, list);
  }
}

void select_for_target(unsigned kind, EnginePass* pass) {
  visit_kind(Columns<Pairings>::TensorOps{}, kind, [pass](auto tag) {
    using Op = typename decltype(tag)::Type;
    if constexpr (is_over_lanes<typename Op::Function>) *pass = engine_pass<Op>;
  });
}

#else

void select_for_target(unsigned /*kind*/, EnginePass* /*pass*/) {}

#endif

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(select_for_target);

EnginePass select_engine_pass(const AnyFunction& function) {
  EnginePass pass = nullptr;
  HWY_DYNAMIC_DISPATCH(select_for_target)(function.kind(), &pass);
  return pass;
}

}  // namespace shardrand::detail
#endif
