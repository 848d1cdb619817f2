#pragma once

#include <cstddef>
#include <cstdint>

#include "shardrand/detail/evaluate/function_sink.hpp"

namespace shardrand {

namespace detail {
/// The largest power of two that divides the size, up to a GPU's widest access.
template <std::size_t Size>
inline constexpr std::size_t vector_alignment = minimum<std::size_t>(Size&(0 - Size), 16);
}  // namespace detail

/// Neighbouring elements, which a GPU loads and stores 16 bytes at a time.
template <class T, int Width>
struct alignas(detail::maximum(detail::vector_alignment<sizeof(T) * Width>, alignof(T))) Vector {
  T elements[Width];

  SHARDRAND_HOST_DEVICE T& operator[](int i) { return elements[i]; }
  SHARDRAND_HOST_DEVICE const T& operator[](int i) const { return elements[i]; }
};

/// Where the elements of a vector lie in a draw. At a ragged edge, some of them do not exist.
template <int Width>
class Positions {
 public:
  /// Elements `begin` up to `end` exist, and there is at least one.
  SHARDRAND_HOST_DEVICE Positions(std::int64_t first, std::int32_t step, int begin, int end)
      : first_(first), step_(step), begin_(begin), end_(end) {}

  [[nodiscard]] SHARDRAND_HOST_DEVICE bool has(int i) const { return i >= begin_ && i < end_; }

  /// The row-major number of an element, or of the nearest one that exists.
  SHARDRAND_HOST_DEVICE std::int64_t operator[](int i) const {
    return first_ + std::int64_t{detail::minimum(detail::maximum(i, begin_), end_ - 1)} * step_;
  }

  /// Reads them from a row-major array of the draw's shape. Those that do not exist are zero.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class T>
  [[nodiscard]] SHARDRAND_HOST_DEVICE Vector<T, Width> load(const T* array) const {
    if (is_vector_in(array)) return *reinterpret_cast<const Vector<T, Width>*>(array + first_);
    Vector<T, Width> vector{};
    std::int64_t number = first_;
    SHARDRAND_UNROLL
    for (int i = 0; i < Width; ++i, number += step_) {
      if (has(i)) vector[i] = array[number];
    }
    return vector;
  }

  /// Writes those that exist.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class T>
  SHARDRAND_HOST_DEVICE void store(T* array, const Vector<T, Width>& vector) const {
    if (is_vector_in(array)) {
      *reinterpret_cast<Vector<T, Width>*>(array + first_) = vector;
      return;
    }
    std::int64_t number = first_;
    SHARDRAND_UNROLL
    for (int i = 0; i < Width; ++i, number += step_) {
      if (has(i)) array[number] = vector[i];
    }
  }

 private:
  template <class T>
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool is_vector_in(const T* array) const {
    return end_ - begin_ == Width && step_ == 1 &&
           reinterpret_cast<std::uintptr_t>(array + first_) % alignof(Vector<T, Width>) == 0;
  }

  std::int64_t first_;
  std::int32_t step_;
  int begin_, end_;
};

namespace detail {

/// Calls `function(positions, elements, load(positions))`. Addresses are as for a FunctionSink.
template <class T, int Width, class Load, class Function, bool Common>
struct VectorSink {
  static constexpr int parts = Parts<T>::count;
  static constexpr unsigned width = Width * parts;
  static constexpr bool has_fast_paths = Common;

  Load& loader;
  Function& function;

  SHARDRAND_HOST_DEVICE static bool takes_all(std::int64_t /*address*/, std::int32_t step) {
    return step == 1;
  }

  SHARDRAND_CALLS_EITHER_SIDE
  [[nodiscard]] SHARDRAND_HOST_DEVICE auto load(std::int64_t address) const {
    return loader(whole_at(address));
  }

  SHARDRAND_CALLS_EITHER_SIDE
  template <class Value, class Loaded>
  SHARDRAND_HOST_DEVICE void put_all(std::int64_t address, const Value (&values)[width],
                                     Loaded& loaded) const {
    function(whole_at(address), elements_of(values), static_cast<Loaded&&>(loaded));
  }

  SHARDRAND_CALLS_EITHER_SIDE
  template <class Value>
  SHARDRAND_HOST_DEVICE void put_some(std::int64_t address, std::int32_t step,
                                      const Value (&values)[width], int begin, int end) const {
    if (begin >= end) return;
    const Positions<Width> positions(address / parts, step, begin / parts, end / parts);
    function(positions, elements_of(values), loader(positions));
  }

 private:
  SHARDRAND_HOST_DEVICE static Positions<Width> whole_at(std::int64_t address) {
    return {address / parts, 1, 0, Width};
  }

  SHARDRAND_CALLS_EITHER_SIDE
  template <class Value>
  SHARDRAND_HOST_DEVICE static Vector<T, Width> elements_of(const Value (&values)[width]) {
    Vector<T, Width> elements;
    SHARDRAND_UNROLL
    for (int i = 0; i < Width; ++i) elements[i] = element_of<T>(&values[i * parts]);
    return elements;
  }
};

/// Hands over one element as a vector that has no others.
template <class T, int Width, class Load, class Function>
struct OneAsVector {
  Load& loader;
  Function& function;

  SHARDRAND_CALLS_EITHER_SIDE
  SHARDRAND_HOST_DEVICE void operator()(std::int64_t number, T element) const {
    const Positions<Width> positions(number, 1, 0, 1);
    function(positions, Vector<T, Width>{{element}}, loader(positions));
  }
};

}  // namespace detail
}  // namespace shardrand
