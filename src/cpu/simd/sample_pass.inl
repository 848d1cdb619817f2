// The pass that runs a sampler, for one Highway target. Include it after the overloads of
// `sample_words`.

/// A log-normal is the exponential of a normal, in whatever form those have.
template <class Real>
void sample_words(const LogNormalSampler<Real>& sampler, const WordArray* by_word,
                  std::uint32_t slots, void* const* places, Stores stores) {
  const Arithmetic arithmetic = sampler.normal.arithmetic;
  alignas(64) Real logs[2][tile_slots];
  void* const wanted[2] = {places[0] != nullptr ? logs[0] : nullptr,
                           places[1] != nullptr ? logs[1] : nullptr};
  sample_words(sampler.normal, by_word, slots, wanted, Stores::cached);
#pragma GCC unroll 1
  for (int place = 0; place < 2; ++place) {
    auto* const out = static_cast<Real*>(places[place]);
    for (std::uint32_t slot = 0; out != nullptr && slot < slots; slot += lane_count) {
      store(fast_exp<Real>(arithmetic, load(logs[place] + slot)), out + slot, stores);
    }
  }
}

template <class Sampler>
void sample_pass(const AnySampler& any, const Words& words, std::uint32_t slots,
                 void* const* places, Stores stores) {
  const auto sampler = any.as<Sampler>();
  for (int word = 0; word < 4; word += Sampler::words, places += Sampler::values) {
    if (places[0] == nullptr && places[Sampler::values - 1] == nullptr) continue;
    sample_words(sampler, words.by_word + word, slots, places, stores);
  }
}

template <class Sampler>
void use_sampler(Kernels& kernels) {
  kernels.sample = sample_pass<Sampler>;
  kernels.interleave = interleave_pass<typename Sampler::Value>;
  kernels.value_size = sizeof(typename Sampler::Value);
  for (unsigned place = 0; place < Sampler::places; ++place) {
    kernels.words_of_place[place] = ((1U << Sampler::words) - 1)
                                    << (place / Sampler::values * Sampler::words);
  }
}
