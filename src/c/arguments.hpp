#pragma once

#include <memory>
#include <vector>

#include "runtime/backend.hpp"
#include "runtime/distribution.hpp"
#include "shardrand/shardrand.h"

// Turns the C interface's arguments into the library's own. `subject` names one in a refusal.
namespace shardrand::c {

template <class T>
T* non_null(const char* subject, T* pointer) {
  if (pointer == nullptr) detail::refuse(subject, "expected a pointer, got null");
  return pointer;
}

/// An array, which may be null if it is empty.
template <class T>
std::vector<T> items_of(const char* subject, const T* items, int count, int most = max_dims) {
  if (count < 0 || count > most) {
    detail::refuse(subject, "expected 0 to ", most, " items, got ", count);
  }
  if (count == 0) return {};
  return {non_null(subject, items), items + count};
}

/// The C++ enumerator that has the same number.
template <class Enum>
Enum enumerator(const char* subject, int number, Enum last) {
  if (number < 0 || number > static_cast<int>(last)) {
    detail::refuse(subject, "expected an enumerator from 0 to ", static_cast<int>(last), ", got ",
                   number);
  }
  return static_cast<Enum>(number);
}

struct Layout {
  DType dtype;
  Shape shape;
  Strides strides;
};

Layout layout_of(const shardrand_layout* layout);
ConstView input_of(const char* subject, const shardrand_tensor* tensor);
View output_of(const shardrand_tensor* tensor);
Shard shard_of(const shardrand_shard* shard, const Shape& global_shape);
std::unique_ptr<runtime::Distribution> distribution_of(const shardrand_distribution& distribution);

runtime::Backend backend_of(const shardrand_backend* backend);
/// For work that no GPU back end does.
Cpu cpu_of(const shardrand_backend* backend, const char* work);

}  // namespace shardrand::c
