#pragma once

#include <cstdint>
#include <type_traits>

#include "gpu/unroll.hpp"
#include "shardrand/detail/convert.hpp"

// From a sampler's values to memory.
namespace shardrand::detail::gpu {

/// Neighbours that one instruction stores.
template <class T, unsigned Size>
struct alignas(lesser<std::size_t>(Size * sizeof(T), 16)) Vector {
  T items[Size];
};

template <class Aligned>
SHARDRAND_HOST_DEVICE bool is_aligned_for(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % alignof(Aligned) == 0;
}

/// Two elements in one word. NVIDIA rounds a pair faster than it rounds one.
template <class Narrow>
SHARDRAND_HOST_DEVICE std::uint32_t narrow_pair(float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint32_t pair;
  if constexpr (std::is_same_v<Narrow, BFloat16>) {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
#else
  return std::uint32_t{Narrow(high).bits} << 16 | Narrow(low).bits;
#endif
}

/// Rounds `values` and writes them at once, to an address aligned for a Vector of them.
template <class Element, class Value, unsigned Size>
SHARDRAND_HOST_DEVICE void store_vector(Element* out, const Value (&values)[Size]) {
  if constexpr (is_16_bit_float<Element>) {
    Vector<std::uint32_t, Size / 2> pairs;
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < Size; i += 2) {
      pairs.items[i / 2] =
          narrow_pair<Element>(to_element<float>(values[i]), to_element<float>(values[i + 1]));
    }
    *reinterpret_cast<decltype(pairs)*>(out) = pairs;
  } else {
    Vector<Element, Size> elements;
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < Size; ++i) elements.items[i] = to_element<Element>(values[i]);
    *reinterpret_cast<decltype(elements)*>(out) = elements;
  }
}

/// Memory whose type only the running kernel looks at, so that one kernel serves every dtype.
struct Output {
  void* data;
  DType dtype;

  /// Calls `write` with `data` as a pointer to elements.
  template <class Sampler, class Write>
  SHARDRAND_HOST_DEVICE void visit(const Write& write) const {
    if constexpr (std::is_same_v<typename Sampler::Value, double>) {
      write(static_cast<double*>(data));  // no other dtype is computed in double
    } else {
      visit_element_type(
          dtype, [&](auto tag) { write(static_cast<typename decltype(tag)::Type*>(data)); });
    }
  }
};

}  // namespace shardrand::detail::gpu
