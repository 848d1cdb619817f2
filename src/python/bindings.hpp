#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "shardrand/shape.hpp"

// What the parts of shardrand._core share. _core.pyi has its types.
namespace shardrand::python {

namespace nb = nanobind;

using Sizes = std::vector<std::int64_t>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline nb::tuple tuple_of(const Dims& dims) {
  return nb::tuple(nb::cast(Sizes(dims.begin(), dims.end())));
}

template <class AnyState>
nb::bytes bytes_of(const AnyState& state) {
  const auto bytes = state.to_bytes();
  return nb::bytes(bytes.data(), bytes.size());
}

void bind_profiles(nb::module_& module);
void bind_distributions(nb::module_& module);
void bind_shards(nb::module_& module);
void bind_memory(nb::module_& module);
void bind_draws(nb::module_& module);
void bind_generator(nb::module_& module);
void bind_host(nb::module_& module);
void bind_keys(nb::module_& module);
void bind_tensor_ops(nb::module_& module);
void bind_triton(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace shardrand::python
