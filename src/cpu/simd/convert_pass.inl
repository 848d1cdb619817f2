// From a sampler's values to a tensor's elements, for one Highway target.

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
  std::size_t done = 0;
  for (; done + lane_count <= count; done += lane_count) {
    const U32 bits = to_bits(load(values + done));
    store(high_halves(bits + 0x7FFFU + (bits >> 16 & 1U)), &out[done].bits);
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
    if constexpr (same_bits) {
      return nullptr;
    } else {
      return convert_pass<Value, Element>;
    }
  });
}
