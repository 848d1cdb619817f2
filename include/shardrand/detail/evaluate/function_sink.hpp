#pragma once

#include <cstdint>
#include <type_traits>

#include "shardrand/detail/evaluate/prepared_plan.hpp"
#include "shardrand/dtype.hpp"

namespace shardrand::detail {

template <class T, bool = is_complex<T>>
struct Parts {
  using Type = T;
  static constexpr unsigned count = 1;
};
template <class T>
struct Parts<T, true> {
  using Type = typename T::value_type;
  static constexpr unsigned count = 2;
};

/// The type that the library stores T, or each of its parts, as. It has its own 16-bit floats.
template <class T, class Part = typename Parts<T>::Type>
using StoredPart =
    std::conditional_t<dtype_of<Part> == DType::float16, Float16,
                       std::conditional_t<dtype_of<Part> == DType::bfloat16, BFloat16, Part>>;

/// The pairings that can draw such elements. Where none can, the first stands in, so that a typed
/// draw still compiles, and refuses every draw.
template <
    class Element, class First, class... Rest,
    class Fitting = typename Columns<TypeList<First, Rest...>>::template OfDTypes<dtypes<Element>>>
std::conditional_t<std::is_same_v<Fitting, TypeList<>>, TypeList<First>, Fitting> pairings_for(
    TypeList<First, Rest...> all);

template <class Distribution, class Element>
using TypedPairings = decltype(pairings_for<Element>(PairingsOf<Distribution>{}));

/// The T that a fill would store for these values, one for each part.
SHARDRAND_CALLS_EITHER_SIDE
template <class T, class Value>
SHARDRAND_HOST_DEVICE T element_of(const Value* values) {
  const auto part = [values](int i) {
    return bit_cast<typename Parts<T>::Type>(to_element<StoredPart<T>>(values[i]));
  };
  if constexpr (is_complex<T>) {
    return {part(0), part(1)};
  } else {
    return part(0);
  }
}

/// Calls `function(number, element)`. Addresses are row-major numbers, of the parts if T has two.
/// Only a `Common` case is worth more copies of the function.
template <class T, class Mapping, class Function, bool Common>
struct FunctionSink {
  static constexpr unsigned width = on_device
                                        ? width_on_device(Mapping::neighbours, Parts<T>::count)
                                        : blocks_on_host * Mapping::neighbours;
  static constexpr bool has_fast_paths = on_device && Common;
  static constexpr int parts = Parts<T>::count;

  Function& function;

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool takes_all(std::int64_t /*address*/,
                                                     std::int32_t step) const {
    return step == 1 || width == 1;
  }

  SHARDRAND_HOST_DEVICE static NothingLoaded load(std::int64_t /*address*/) { return {}; }

  template <class Value>
  SHARDRAND_HOST_DEVICE void put_all(std::int64_t address, const Value (&values)[width],
                                     NothingLoaded /*loaded*/) const {
    put_some(address, 1, values, 0, width);
  }

  SHARDRAND_CALLS_EITHER_SIDE
  template <class Value>
  SHARDRAND_HOST_DEVICE void put_some(std::int64_t address, std::int32_t step,
                                      const Value (&values)[width], int begin, int end) const {
    // A GPU needs constant bounds to keep the values in registers.
    SHARDRAND_UNROLL
    for (int i = on_device ? 0 : begin; i < (on_device ? int{width} : end); i += parts) {
      if (i < begin || i >= end) continue;
      function((address + std::int64_t{i} * step) / parts, element_of<T>(values + i));
    }
  }
};

}  // namespace shardrand::detail
