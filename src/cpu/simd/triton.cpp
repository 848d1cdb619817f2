#include "cpu/simd/triton.hpp"

#include <algorithm>

#include "cpu/simd/kernels.hpp"
#include "cpu/simd/targets.hpp"
#include "shardrand/detail/base/float_environment.hpp"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/triton.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

#include "cpu/simd/target_lanes.inl"

#include "cpu/simd/philox_rounds.inl"
#include "shardrand/detail/values/triton.inl"

void split_words(const std::uint64_t* numbers, std::size_t count, WordArray* halves) {
  for (std::size_t i = 0; i < count; ++i) {
    halves[0][i] = low_half(numbers[i]);
    halves[1][i] = high_half(numbers[i]);
  }
}

/// The compiler drops the work for all but the first `Count` words. `inputs` are the halves of each
/// offset, and then of each seed unless they share one.
template <int Count, bool SharesSeed>
HWY_NOINLINE void philox_of_offsets(std::uint64_t seed, const std::uint32_t* const* inputs,
                                    std::size_t slots, std::uint32_t* const* words) {
  for (std::size_t slot = 0; slot < slots; slot += lane_count) {
    U32 block[4] = {load(inputs[0] + slot), load(inputs[1] + slot), 0U, 0U};
    if constexpr (SharesSeed) {
      philox_in_place(low_half(seed), high_half(seed), block);
    } else {
      philox_in_place(load(inputs[2] + slot), load(inputs[3] + slot), block);
    }
#pragma GCC unroll 4
    for (int word = 0; word < Count; ++word) store(block[word], words[word] + slot);
  }
}

/// Replaces two words of each block, or only the first, with the bits of their floats.
HWY_NOINLINE void sample_pair(TritonFunction function, std::size_t slots, bool both,
                              std::uint32_t* first, std::uint32_t* second) {
  for (std::size_t slot = 0; slot < slots; slot += lane_count) {
    if (function == TritonFunction::randn) {
      const Pair<F32> normals = triton_normals(load(first + slot), load(second + slot));
      store(to_bits(normals.first), first + slot);
      if (both) store(to_bits(normals.second), second + slot);
    } else {
      store(to_bits(triton_uniform(load(first + slot))), first + slot);
      if (both) store(to_bits(triton_uniform(load(second + slot))), second + slot);
    }
  }
}

void run_triton(const TritonCall& call) {
  const int results = call.results[1] != nullptr ? 4 : 1;
  const auto philox = !call.shares_seed ? philox_of_offsets<4, false>
                      : results == 4    ? philox_of_offsets<4, true>
                                        : philox_of_offsets<2, true>;
  Words halves{};
  Words spare;
  for (std::size_t first = 0; first < call.count; first += tile_slots) {
    // A whole tile is read and written in place. Batches would overrun the last one.
    const std::size_t count = std::min<std::size_t>(call.count - first, tile_slots);
    const bool is_whole = count == tile_slots;
    const auto result = [&](int i) { return static_cast<std::uint32_t*>(call.results[i]) + first; };
    const std::uint32_t* inputs[4];
    std::uint32_t* words[4];
    for (int i = 0; i < 4; ++i) {
      inputs[i] = halves.by_word[i];
      words[i] = is_whole && i < results ? result(i) : spare.by_word[i];
    }
    if (call.has_wide_offsets) {
      split_words(static_cast<const std::uint64_t*>(call.offsets) + first, count, halves.by_word);
    } else if (const auto* offsets = static_cast<const std::uint32_t*>(call.offsets); is_whole) {
      inputs[0] = offsets + first;
    } else {
      std::copy_n(offsets + first, count, halves.by_word[0]);
    }
    if (!call.shares_seed) split_words(call.seeds + first, count, halves.by_word + 2);
    philox(call.seeds[0], inputs, count, words);
    for (int i = 0; call.function != TritonFunction::randint && i < results; i += 2) {
      sample_pair(call.function, count, results == 4, words[i], words[i + 1]);
    }
    for (int i = 0; !is_whole && i < results; ++i) std::copy_n(words[i], count, result(i));
  }
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {

HWY_EXPORT(run_triton);

void run(const TritonCall& call) {
  const DefaultFloatEnvironment environment;
  HWY_DYNAMIC_DISPATCH(run_triton)(call);
}

}  // namespace shardrand::detail
#endif
