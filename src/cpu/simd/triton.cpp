#include "cpu/simd/triton.hpp"

#include <algorithm>
#include <cstring>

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

/// `words` holds the halves of each offset, and then of each seed unless they share one. The
/// compiler drops the work for all but the first `Count` words.
template <int Count, bool SharesSeed>
HWY_NOINLINE void philox_of_offsets(std::uint64_t seed, std::size_t slots,
                                    const Destinations& destinations, Words& words) {
  const Prefetcher prefetcher(destinations);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    prefetcher.fetch(slot);
    U32 block[4] = {load(words.by_word[0] + slot), load(words.by_word[1] + slot), 0U, 0U};
    if constexpr (SharesSeed) {
      philox_in_place(low_half(seed), high_half(seed), block);
    } else {
      philox_in_place(load(words.by_word[2] + slot), load(words.by_word[3] + slot), block);
    }
#pragma GCC unroll 4
    for (int word = 0; word < Count; ++word) store(block[word], words.by_word[word] + slot);
  }
}

/// Replaces two words of each block, or only the first, with the bits of their floats.
HWY_NOINLINE void sample_pair(TritonFunction function, std::size_t slots, bool both,
                              WordArray* pair) {
  for (std::size_t slot = 0; slot < slots; slot += lane_count) {
    const U32 first = load(pair[0] + slot);
    const U32 second = load(pair[1] + slot);
    const Pair<F32> values = function == TritonFunction::randn
                                 ? triton_normals(first, second)
                                 : Pair<F32>{triton_uniform(first), triton_uniform(second)};
    store(to_bits(values.first), pair[0] + slot);
    if (both) store(to_bits(values.second), pair[1] + slot);
  }
}

void run_triton(const TritonCall& call) {
  const int results = call.results[1] != nullptr ? 4 : 1;
  const auto philox = !call.shares_seed ? philox_of_offsets<4, false>
                      : results == 4    ? philox_of_offsets<4, true>
                                        : philox_of_offsets<2, true>;
  Words words{};
  for (std::size_t first = 0; first < call.count; first += tile_slots) {
    const std::size_t count = std::min<std::size_t>(call.count - first, tile_slots);
    if (call.has_wide_offsets) {
      split_words(static_cast<const std::uint64_t*>(call.offsets) + first, count, words.by_word);
    } else {
      std::copy_n(static_cast<const std::uint32_t*>(call.offsets) + first, count, words.by_word[0]);
      std::fill_n(words.by_word[1], count, 0);
    }
    if (!call.shares_seed) split_words(call.seeds + first, count, words.by_word + 2);
    Destinations out{{}, sizeof(float)};
    for (int i = 0; i < results; ++i) {
      out.planes[i] = static_cast<std::byte*>(call.results[i]) + first * sizeof(float);
    }
    philox(call.seeds[0], count, out, words);
    for (int i = 0; call.function != TritonFunction::randint && i < results; i += 2) {
      sample_pair(call.function, count, results == 4, words.by_word + i);
    }
    for (int i = 0; i < results; ++i) {
      std::memcpy(out.planes[i], words.by_word[i], count * sizeof(float));
    }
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
