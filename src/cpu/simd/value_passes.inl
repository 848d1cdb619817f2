// From a tile's words to tensor elements, for one Highway target.

/// One group of words. A normal that nobody wants is left to the compiler to drop.
template <class Sampler, bool First, bool Second>
HWY_NOINLINE void sample_loop(const Sampler sampler, const std::uint32_t (*by_word)[tile_slots],
                              std::uint32_t slots, void* const* places, Stores stores) {
  using Value = typename Sampler::Value;
  auto* first = static_cast<Value*>(places[0]);
  auto* second = static_cast<Value*>(places[Sampler::values - 1]);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    U32 words[Sampler::words];
#pragma GCC unroll 4
    for (int word = 0; word < Sampler::words; ++word) words[word] = load(by_word[word] + slot);
    const auto result = sampler(words);
    if constexpr (Sampler::values == 1) {
      store(result, first + slot, stores);
    } else {
      if constexpr (First) store(result.first, first + slot, stores);
      if constexpr (Second) store(result.second, second + slot, stores);
    }
  }
}

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
#include "cpu/simd/x86_normals.inl"

#include "cpu/simd/x86_derived.inl"
#endif

template <class Sampler>
void sample_pass(const AnySampler& any, const Words& words, std::uint32_t slots,
                 void* const* places, Stores stores) {
  const auto sampler = any.as<Sampler>();
  for (int word = 0; word < 4; word += Sampler::words, places += Sampler::values) {
    const bool first = places[0] != nullptr;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    if constexpr (std::is_same_v<Sampler, NormalSampler<float>> ||
                  std::is_same_v<Sampler, LogNormalSampler<float>> ||
                  std::is_same_v<Sampler, CauchySampler<float>>) {
      if (has_passes(sampler) && (first || places[Sampler::values - 1] != nullptr)) {
        run_passes(sampler, words.by_word + word, slots, places, stores);
        continue;
      }
    }
#endif
    if constexpr (Sampler::values == 2) {
      if (places[1] != nullptr) {
        const auto loop =
            first ? sample_loop<Sampler, true, true> : sample_loop<Sampler, false, true>;
        loop(sampler, words.by_word + word, slots, places, stores);
        continue;
      }
    }
    if (first)
      sample_loop<Sampler, true, false>(sampler, words.by_word + word, slots, places, stores);
  }
}

template <class Value>
void interleave_pass(void* const* places, std::uint32_t place_count, std::uint32_t slots,
                     void* out) {
  const auto at_place = [places](std::uint32_t i) { return static_cast<const Value*>(places[i]); };
  auto* values = static_cast<Value*>(out);
#if SHARDRAND_VECTORS
  const Full<Value> d;
  const Value* from[4] = {at_place(0), at_place(1), at_place(2 % place_count),
                          at_place(3 % place_count)};
  for (std::size_t slot = 0; slot < slots; slot += per_vector<Value>) {
    const auto first = hn::Load(d, from[0] + slot);
    const auto second = hn::Load(d, from[1] + slot);
    if (place_count == 2) {
      hn::StoreInterleaved2(first, second, d, values + 2 * slot);
    } else {
      hn::StoreInterleaved4(first, second, hn::Load(d, from[2] + slot), hn::Load(d, from[3] + slot),
                            d, values + 4 * slot);
    }
  }
#else
  for (std::uint32_t i = 0; i < slots * place_count; ++i) {
    values[i] = at_place(i % place_count)[i / place_count];
  }
#endif
}

/// Converts as many leading values as pays to do by hand, and returns how many.
template <class Value, class Element>
SHARDRAND_LANE_FN std::size_t convert_vectors(const Value* /*values*/, std::size_t /*count*/,
                                              Element* /*out*/) {
  return 0;
}

#if SHARDRAND_VECTORS
// No sampler yields a NaN, which this rounding would mishandle.
SHARDRAND_LANE_FN std::size_t convert_vectors(const float* values, std::size_t count,
                                              BFloat16* out) {
  const Full<std::uint16_t> d;
  std::size_t done = 0;
  for (; done + lane_count <= count; done += lane_count) {
    const U32 bits = to_bits(load(values + done));
    const U32 rounded = bits + 0x7FFFU + (bits >> 16 & 1U);
    for (std::size_t i = 0; i < vectors_of_words; i += 2) {
      hn::StoreU(hn::ConcatOdd(d, as<std::uint16_t>(rounded.parts[i + 1]),
                               as<std::uint16_t>(rounded.parts[i])),
                 d, &out[done + i * per_vector<float>].bits);
    }
  }
  return done;
}
#endif

// Where the hardware cannot convert, Highway may truncate.
#if SHARDRAND_VECTORS && HWY_TARGET != HWY_SSE4
SHARDRAND_LANE_FN std::size_t convert_vectors(const float* values, std::size_t count,
                                              Float16* out) {
  const hn::Rebind<hwy::float16_t, Full<float>> halves;
  const hn::Rebind<std::uint16_t, Full<float>> bits;
  std::size_t done = 0;
#pragma GCC unroll 4
  for (; done + per_vector<float> <= count; done += per_vector<float>) {
    const auto narrow = hn::DemoteTo(halves, hn::LoadU(Full<float>{}, values + done));
    hn::StoreU(hn::BitCast(bits, narrow), bits, &out[done].bits);
  }
  return done;
}
#endif

template <class Value, class Element>
void convert_pass(const void* from, std::size_t count, void* to) {
  const auto* HWY_RESTRICT values = static_cast<const Value*>(from);
  auto* HWY_RESTRICT out = static_cast<Element*>(to);
  for (std::size_t i = convert_vectors(values, count, out); i < count; ++i) {
    out[i] = to_element<Element>(values[i]);
  }
}

template <class Value>
auto converter_to(DType dtype) {
  return visit_element_type(dtype, [](auto tag) -> decltype(Kernels::convert) {
    using Element = typename decltype(tag)::Type;
    constexpr bool same_bits = sizeof(Element) == sizeof(Value) &&
                               std::is_integral_v<Element> == std::is_integral_v<Value>;
    if constexpr (same_bits || std::is_same_v<Value, double>) {  // see AnySampler
      return nullptr;
    } else {
      return convert_pass<Value, Element>;
    }
  });
}
