// Philox for many iterations of the same threads, for one Highway target.
//
// In two rounds, the counter's word 0 meets the other words only through XOR. So those rounds are
// run once with that word's share left out, and each iteration adds its own, which is the same for
// all threads.

void start_philox(std::uint64_t seed, std::uint32_t high_block, const ThreadRange& threads,
                  FirstTwoRounds& head) {
  head.seed = seed;
  U32 thread = in_other_order(counting_from(0) * threads.step + threads.first);
  const std::uint32_t step = lane_count * threads.step;
  for (std::uint32_t slot = 0; slot < threads.count; slot += lane_count, thread = thread + step) {
    const Pair<U32> first = multiply_wide(thread, philox_multiplier_2);
    const Pair<U32> second =
        multiply_wide(first.first ^ (high_block ^ low_half(seed)), philox_multiplier_0);
    store(first.second, head.by_word[0] + slot);
    store(second.first, head.by_word[1] + slot);
    store(second.second, head.by_word[2] + slot);
  }
}

/// Calls `use(slot, block)` for each batch.
template <class Use>
SHARDRAND_LANE_FN void for_each_resumed(const Resumption& from, const Destinations& destinations,
                                        const Use& use) {
  const std::uint32_t key_0 = low_half(from.head.seed);
  const std::uint32_t key_1 = high_half(from.head.seed);
  // What two rounds make of word 0 alone. A key of 0 in the first keeps the others at 0.
  const Block share = philox_round(philox_round({{from.block, 0, 0, 0}}, 0, key_1),
                                   key_0 + philox_key_step_0, key_1 + philox_key_step_1);
  const auto* const by_word = from.head.by_word;
  const std::uint32_t first = from.first_slot;
  const std::uint32_t slots = from.slots;
  const Prefetcher prefetcher(destinations);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    prefetcher.fetch(slot);
    U32 block[4] = {load(by_word[0] + first + slot) ^ share[0], share[1],
                    load(by_word[1] + first + slot) ^ share[2], load(by_word[2] + first + slot)};
    run_rounds<2, philox_rounds>(key_0, key_1, block);
    block[2] = in_other_order(block[2]);
    block[3] = in_other_order(block[3]);
    use(slot, block);
  }
}

void resume_philox(const Resumption& from, const Destinations& destinations, Words& out) {
  for_each_resumed(from, destinations, [&out](std::uint32_t slot, const U32* block) HWY_ATTR {
#pragma GCC unroll 4
    for (int word = 0; word < 4; ++word) store(block[word], out.by_word[word] + slot);
  });
}

template <class Sampler>
HWY_NOINLINE void resume_and_sample_loop(const Resumption& from, const Sampler sampler,
                                         const Destinations destinations, Stores stores) {
  using Value = typename Sampler::Value;
  for_each_resumed(from, stores == Stores::cached ? destinations : Destinations{},
                   [&](std::uint32_t slot, const U32* block) HWY_ATTR {
#pragma GCC unroll 4
                     for (unsigned place = 0; place < Sampler::places; ++place) {
                       store(sampler(block + place * Sampler::words),
                             reinterpret_cast<Value*>(destinations.planes[place]) + slot, stores);
                     }
                   });
}

void resume_and_sample_floats(const Kernels& /*kernels*/, const Resumption& from,
                              const AnySampler& any, const Destinations& destinations,
                              Stores stores) {
  const auto sampler = any.as<UniformSampler<float>>();
  if (!UnitUniformSampler::replaces(sampler)) {
    return resume_and_sample_loop(from, sampler, destinations, stores);
  }
  resume_and_sample_loop(from, UnitUniformSampler(sampler), destinations, stores);
}

void resume_and_sample_doubles(const Kernels& /*kernels*/, const Resumption& from,
                               const AnySampler& any, const Destinations& destinations,
                               Stores stores) {
  resume_and_sample_loop(from, DoubleUniformSampler{{}, any.as<UniformSampler<double>>()},
                         destinations, stores);
}
