#include "flips.hpp"

#include <algorithm>
#include <numeric>

#include "kernels.hpp"
#include "parallel.hpp"
#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/evaluate/flipping.hpp"

namespace shardrand::detail {
namespace {

constexpr Index tile_size = Index{4} * tile_slots;
constexpr Index tiles_per_task = 32;

class TileFlipper {
 public:
  explicit TileFlipper(const Flips& flips)
      : flips_(flips),
        origin_(flips.origin.loaded()),
        // No value reaches this upper bound, so 1 is not turned into 0.
        sampler_(scalar::UniformSampler<float>{{}, flips.vendor, 0, 1, 2}, DType::float32),
        kernels_(select_kernels(sampler_)) {}

  void flip_tile(Index first) const {
    const Index end = lesser(first + tile_size, flips_.size);
    const auto slots = low_half(ceil_div(end - first, Index{4} * kernels_.batch) * kernels_.batch);
    Words words;
    std::fill_n(words.by_word[0], slots, low_half(origin_.offset / 4));
    std::fill_n(words.by_word[1], slots, high_half(origin_.offset / 4));
    std::iota(words.by_word[2], words.by_word[2] + slots, low_half(first / 4));
    kernels_.philox_of_counters(origin_.seed, slots, words);

    alignas(64) float by_place[4][tile_slots];
    alignas(64) float uniforms[tile_size];
    void* const places[] = {by_place[0], by_place[1], by_place[2], by_place[3]};
    kernels_.sample(sampler_, words, slots, places, Stores::cached);
    kernels_.interleave(places, 4, slots, uniforms);
    flip(flips_, first, end, [&uniforms](std::int64_t i) { return uniforms[i]; });
  }

 private:
  const Flips& flips_;
  Origin origin_;
  AnySampler sampler_;
  Kernels kernels_;
};

}  // namespace

void flip_on_threads(int most_threads, const Flips& flips) {
  require_threads(most_threads);
  constexpr Index task_size = tiles_per_task * tile_size;
  for (Index first = 0; first < flips.size; first += task_size) {
    throw_if_cancelled();
    require_flippable(flips, first, lesser(first + task_size, flips.size));
  }
  const TileFlipper flipper(flips);
  run_in_parallel(threads_for(flips.size, most_threads), ceil_div(flips.size, task_size),
                  [&](Index task) {
                    const DefaultFloatEnvironment environment;
                    const Index end = lesser((task + 1) * task_size, flips.size);
                    for (Index first = task * task_size; first < end; first += tile_size) {
                      flipper.flip_tile(first);
                    }
                  });
}

}  // namespace shardrand::detail
