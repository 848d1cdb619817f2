#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "shardrand/detail/base/type_list.hpp"
#include "shardrand/dtype.hpp"

namespace shardrand::detail {

template <class T>
inline constexpr bool is_16_bit_float = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// A sampler's value as a tensor element, by the casts of PyTorch's kernels.
template <class Element, class Value>
SHARDRAND_HOST_DEVICE Element to_element(Value value) {
  if constexpr (std::is_same_v<Element, Value>) {
    return value;
  } else if constexpr (is_16_bit_float<Element>) {
    return Element(to_element<float>(value));
  } else if constexpr (std::is_integral_v<Value>) {
    return static_cast<Element>(static_cast<std::int64_t>(value));
  } else if constexpr (std::is_integral_v<Element> && !std::is_same_v<Element, bool>) {
    // Only counts get here. A GPU saturates at 32 or 64 bits, and drops the bits that do not fit.
    using Wide = std::conditional_t<sizeof(Element) == 8, std::int64_t, std::int32_t>;
    constexpr auto largest = static_cast<Wide>(sizeof(Wide) == 8 ? INT64_MAX : INT32_MAX);
    constexpr auto too_large = static_cast<Value>(sizeof(Wide) == 8 ? 0x1p63 : 0x1p31);
    return static_cast<Element>(value < too_large ? static_cast<Wide>(value) : largest);
  } else {
    return static_cast<Element>(value);
  }
}

/// Calls `visitor(Tag<T>{})` with the type that stores `dtype`, or each part of a complex one.
SHARDRAND_CALLS_EITHER_SIDE
template <class Visitor>
SHARDRAND_HOST_DEVICE auto visit_element_type(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::float32:
    case DType::complex64: return visitor(Tag<float>{});
    case DType::float64:
    case DType::complex128: return visitor(Tag<double>{});
    case DType::float16:
    case DType::complex32: return visitor(Tag<Float16>{});
    case DType::bfloat16: return visitor(Tag<BFloat16>{});
    case DType::boolean: return visitor(Tag<bool>{});
    case DType::uint8: return visitor(Tag<std::uint8_t>{});
    case DType::uint16: return visitor(Tag<std::uint16_t>{});
    case DType::uint32: return visitor(Tag<std::uint32_t>{});
    case DType::uint64: return visitor(Tag<std::uint64_t>{});
    case DType::int8: return visitor(Tag<std::int8_t>{});
    case DType::int16: return visitor(Tag<std::int16_t>{});
    case DType::int32: return visitor(Tag<std::int32_t>{});
    case DType::int64: break;
  }
  return visitor(Tag<std::int64_t>{});
}

/// Likewise, for a floating dtype.
SHARDRAND_CALLS_EITHER_SIDE
template <class Visitor>
SHARDRAND_HOST_DEVICE auto visit_floating_type(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::float64: return visitor(Tag<double>{});
    case DType::float16: return visitor(Tag<Float16>{});
    case DType::bfloat16: return visitor(Tag<BFloat16>{});
    default: return visitor(Tag<float>{});
  }
}

/// Calls `visit(Tag<T>{})` with the unsigned integer of that size.
SHARDRAND_CALLS_EITHER_SIDE
template <class Visitor>
SHARDRAND_HOST_DEVICE void visit_size(std::size_t size, const Visitor& visit) {
  switch (size) {
    case 1: return visit(Tag<std::uint8_t>{});
    case 2: return visit(Tag<std::uint16_t>{});
    case 4: return visit(Tag<std::uint32_t>{});
    default: return visit(Tag<std::uint64_t>{});
  }
}

/// `static_cast`, which reaches the 16-bit floats through float.
template <class To, class From>
SHARDRAND_HOST_DEVICE To number_cast(From from) {
  if constexpr (is_16_bit_float<To> || is_16_bit_float<From>) {
    return static_cast<To>(static_cast<float>(from));
  } else {
    return static_cast<To>(from);
  }
}

/// `value` after a round trip through `dtype`, read as a T.
template <class T, class Value>
SHARDRAND_HOST_DEVICE T stored_as(DType dtype, Value value) {
  return visit_element_type(dtype, [value](auto tag) {
    return number_cast<T>(to_element<typename decltype(tag)::Type>(value));
  });
}

}  // namespace shardrand::detail
