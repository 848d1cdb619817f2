#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "shardrand/detail/evaluate/chain_loop.hpp"
#include "shardrand/detail/values/convert.hpp"

// The sinks that write values to memory. See evaluate/chain_loop.hpp.
namespace shardrand::detail::gpu {

/// Words that are stored together.
template <unsigned Size>
struct alignas(minimum(Size, 4U) * 4) Packet {
  std::uint32_t words[Size];

  SHARDRAND_HOST_DEVICE void store(void* to) const {
#ifdef __CUDA_ARCH__
    // Left to itself, nvcc sometimes loses track of the alignment and stores word by word.
    if constexpr (Size % 4 == 0) {
      SHARDRAND_UNROLL
      for (unsigned i = 0; i < Size; i += 4) {
        asm volatile(
            "st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(static_cast<char*>(to) + 4 * i),
            "r"(words[i]), "r"(words[i + 1]), "r"(words[i + 2]), "r"(words[i + 3]));
      }
    } else
#endif
      *static_cast<Packet*>(to) = *this;
  }
};

template <class Element, unsigned Size>
using PacketOf = Packet<Size * sizeof(Element) / 4>;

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

/// Rounds `values` and writes them at once, to an address aligned for their packet.
template <class Element, class Value, unsigned Size>
SHARDRAND_HOST_DEVICE void store_vector(Element* out, const Value (&values)[Size]) {
  PacketOf<Element, Size> packet;
  if constexpr (is_16_bit_float<Element> && !std::is_same_v<Element, Value>) {
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < Size; i += 2) {
      packet.words[i / 2] =
          narrow_pair<Element>(to_element<float>(values[i]), to_element<float>(values[i + 1]));
    }
  } else {
    Element elements[Size];
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < Size; ++i) elements[i] = to_element<Element>(values[i]);
    packet = bit_cast<decltype(packet)>(elements);
  }
  packet.store(out);
}

/// As a number, because a vector may start outside the memory that its elements go to.
template <class Element>
SHARDRAND_HOST_DEVICE std::uintptr_t byte_address(const Element* data, std::int64_t address) {
  return reinterpret_cast<std::uintptr_t>(data) +
         static_cast<std::uintptr_t>(address) * sizeof *data;
}

/// Writes `values[begin]` up to `values[end]`: at once if they are a whole aligned vector.
template <class Element, class Value, unsigned Size>
SHARDRAND_HOST_DEVICE void store_some(Element* data, std::int64_t address, std::int64_t step,
                                      const Value (&values)[Size], int begin, int end) {
  const bool aligned = byte_address(data, address) % alignof(PacketOf<Element, Size>) == 0;
  if (end - begin == Size && step == 1 && aligned) {
    return store_vector(data + address, values);
  }
  SHARDRAND_UNROLL
  for (int i = 0; i < int{Size}; ++i, address += step) {
    if (i >= begin && i < end) data[address] = to_element<Element>(values[i]);
  }
}

/// Memory whose type only the running kernel looks at, so that one kernel serves every dtype.
struct AnyStore {
  static constexpr unsigned width = 4;
  static constexpr bool has_fast_paths = false;

  void* data;
  DType dtype;

  static std::optional<AnyStore> over(const AnyStore& memory) { return memory; }

  /// Calls `visitor` with `data` as a pointer to elements.
  template <class Value, class Visitor>
  SHARDRAND_HOST_DEVICE void visit(const Visitor& visitor) const {
    if constexpr (std::is_same_v<Value, double>) {
      visitor(static_cast<double*>(data));  // see AnySampler
    } else {
      visit_element_type(
          dtype, [&](auto tag) { visitor(static_cast<typename decltype(tag)::Type*>(data)); });
    }
  }

  template <class Value>
  SHARDRAND_HOST_DEVICE void put_some(std::int64_t address, std::int32_t step,
                                      const Value (&values)[width], int begin, int end) const {
    visit<Value>([&](auto* elements) { store_some(elements, address, step, values, begin, end); });
  }
};

/// Memory of one type, written a vector at a time.
template <class Element, unsigned Width>
struct Store {
  static constexpr unsigned width = Width;
  static constexpr bool has_fast_paths = sizeof(Element) < 8;  // doubles spend their time elsewhere

  Element* data;

  /// Nothing if the memory is of another type.
  static std::optional<Store> over(const AnyStore& memory) {
    if (memory.dtype != dtype_of<Element>) return std::nullopt;
    return Store{static_cast<Element*>(memory.data)};
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool takes_all(std::int64_t address,
                                                     std::int32_t step) const {
    return step == 1 && byte_address(data, address) % alignof(PacketOf<Element, width>) == 0;
  }
  SHARDRAND_HOST_DEVICE static NothingLoaded load(std::int64_t /*address*/) { return {}; }
  template <class Value>
  SHARDRAND_HOST_DEVICE void put_all(std::int64_t address, const Value (&values)[width],
                                     NothingLoaded /*loaded*/) const {
    store_vector(data + address, values);
  }
  template <class Value>
  SHARDRAND_HOST_DEVICE void put_some(std::int64_t address, std::int32_t step,
                                      const Value (&values)[width], int begin, int end) const {
    store_some(data, address, step, values, begin, end);
  }
};

}  // namespace shardrand::detail::gpu
