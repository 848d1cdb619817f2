// Philox over lanes, for one Highway target.

#if SHARDRAND_VECTORS

using WordVector = Vector<std::uint32_t>;

// The multiplier yields the products of even and of odd lanes in two vectors. Below AVX-512, one
// x86 shuffle gathers their high or low halves, but swaps lanes 1 and 2 of each block. Every
// product moves to the other half of the counter, so keeping words 2 and 3 in that order makes up
// for it.
inline constexpr bool has_other_order = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4;

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
template <int Pattern>
SHARDRAND_LANE_FN WordVector shuffle_two(WordVector a, WordVector b) {
#if HWY_TARGET == HWY_AVX2
  return as<std::uint32_t>(
      Vector<float>{_mm256_shuffle_ps(as<float>(a).raw, as<float>(b).raw, Pattern)});
#else
  return as<std::uint32_t>(
      Vector<float>{_mm_shuffle_ps(as<float>(a).raw, as<float>(b).raw, Pattern)});
#endif
}

SHARDRAND_LANE_FN U32 in_other_order(U32 x) {
  SHARDRAND_FOR_PARTS(std::uint32_t) {
    x.parts[i] = shuffle_two<_MM_SHUFFLE(3, 1, 2, 0)>(x.parts[i], x.parts[i]);
  }
  return x;
}
#else
SHARDRAND_LANE_FN U32 in_other_order(const U32& x) { return x; }
#endif

/// High halves first.
SHARDRAND_LANE_FN Pair<U32> multiply_wide(const U32& x, std::uint32_t multiplier) {
  const WordVector factor = hn::Set(Full<std::uint32_t>{}, multiplier);
  Pair<U32> product{U32(), U32()};
  SHARDRAND_FOR_PARTS(std::uint32_t) {
    const auto odd_lanes = as<std::uint32_t>(hn::ShiftRight<32>(as<std::uint64_t>(x.parts[i])));
    const auto even = as<std::uint32_t>(hn::MulEven(x.parts[i], factor));
    const auto odd = as<std::uint32_t>(hn::MulEven(odd_lanes, factor));
#if HWY_TARGET == HWY_AVX3
    product.first.parts[i].raw =
        _mm512_mask_shuffle_epi32(odd.raw, 0x5555, even.raw, _MM_PERM_DDBB);
    product.second.parts[i].raw =
        _mm512_mask_shuffle_epi32(even.raw, 0xAAAA, odd.raw, _MM_PERM_CCAA);
#elif SHARDRAND_X86
    product.first.parts[i] = shuffle_two<_MM_SHUFFLE(3, 1, 3, 1)>(even, odd);
    product.second.parts[i] = shuffle_two<_MM_SHUFFLE(2, 0, 2, 0)>(even, odd);
#else
    product.first.parts[i] = hn::OddEven(odd, hn::Shuffle2301(even));
    product.second.parts[i] = hn::Mul(x.parts[i], factor);
#endif
  }
  return product;
}

SHARDRAND_LANE_FN U32 mix(U32 high, const U32& word, const U32& key) {
  SHARDRAND_FOR_PARTS(std::uint32_t) {
    high.parts[i] = hn::Xor3(high.parts[i], word.parts[i], key.parts[i]);
  }
  return high;
}

#else

SHARDRAND_LANE_FN Pair<U32> multiply_wide(U32 x, std::uint32_t multiplier) {
  const std::uint64_t product = full_product(x, multiplier);
  return {high_half(product), low_half(product)};
}
SHARDRAND_LANE_FN U32 mix(U32 high, U32 word, U32 key) { return high ^ word ^ key; }

#endif

SHARDRAND_LANE_FN std::uint32_t in_other_order(std::uint32_t same_in_all) { return same_in_all; }

/// Rounds `First` up to `End`. A Key is one word for all lanes, or a word for each. Words 2 and 3,
/// and the second key, are in the other order.
template <std::uint32_t First, std::uint32_t End, class Key>
SHARDRAND_LANE_FN void run_rounds(const Key& key_0, const Key& key_1, U32 (&c)[4]) {
#pragma GCC unroll 10
  for (std::uint32_t round = First; round < End; ++round) {
    const Pair<U32> a = multiply_wide(c[0], philox_multiplier_0);
    const Pair<U32> b = multiply_wide(c[2], philox_multiplier_2);
    c[0] = mix(b.first, c[1], key_0 + round * philox_key_step_0);
    c[1] = b.second;
    c[2] = mix(a.first, c[3], key_1 + round * philox_key_step_1);
    c[3] = a.second;
  }
}

template <class Key>
SHARDRAND_LANE_FN void philox_in_place(const Key& key_0, const Key& key_1, U32 (&c)[4]) {
  c[2] = in_other_order(c[2]);  // word 3 starts as 0
  run_rounds<0, philox_rounds>(key_0, in_other_order(key_1), c);
  c[2] = in_other_order(c[2]);
  c[3] = in_other_order(c[3]);
}

SHARDRAND_LANE_FN U32 counting_from(std::uint32_t first) {
  std::uint32_t ramp[lane_count];
  for (std::uint32_t i = 0; i < lane_count; ++i) ramp[i] = i;
  return load(ramp) + first;
}

/// Asks for the memory that one batch of slots will be written to.
class Prefetcher {
 public:
  explicit Prefetcher(const Destinations& destinations) : destinations_(destinations) {
    for (const std::byte* plane : destinations.planes) idle_ &= plane == nullptr;
  }

  SHARDRAND_LANE_FN void fetch(std::uint32_t slot) const {
    constexpr std::size_t cache_line = 64;
    if (idle_) return;
    const std::size_t begin = slot * destinations_.bytes_per_slot;
    const std::size_t end = begin + lane_count * destinations_.bytes_per_slot;
#pragma GCC unroll 4
    for (const std::byte* plane : destinations_.planes) {
      if (plane == nullptr) continue;
      for (std::size_t byte = begin; byte < end; byte += cache_line)
        __builtin_prefetch(plane + byte);
    }
  }

 private:
  Destinations destinations_;
  bool idle_ = true;
};
