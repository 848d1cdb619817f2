#pragma once

#include "bindings.hpp"
#include "interrupts.hpp"
#include "runtime/distribution.hpp"

// What the bindings of the GPU's generator and of the CPU's share.
namespace shardrand::python {

inline Strides strides_or_contiguous(const std::optional<Sizes>& strides, const Shape& shape) {
  return strides ? Strides(*strides) : contiguous_strides(shape);
}

/// The memory of an array that nothing else has yet.
inline void* data_of_new(const nb::object& array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  void* const data = buffer.buf;
  PyBuffer_Release(&buffer);
  return data;
}

template <class AnyDraw>
nb::class_<AnyDraw> bind_draw(nb::module_& module, const char* name) {
  using Bounds = std::vector<std::tuple<std::int64_t, std::int64_t, std::int64_t>>;
  return nb::class_<AnyDraw>(module, name)
      .def_prop_ro("dtype", &AnyDraw::dtype)
      .def_prop_ro("shape", [](const AnyDraw& self) { return tuple_of(self.shape()); })
      .def_prop_ro("strides", [](const AnyDraw& self) { return tuple_of(self.strides()); })
      .def_prop_ro("increment", &AnyDraw::increment)
      .def("shard", &AnyDraw::shard)
      .def("slice", [](const AnyDraw& self, const Bounds& bounds) {
        std::vector<Range> ranges;
        ranges.reserve(bounds.size());
        for (const auto& [start, stop, step] : bounds) ranges.push_back({start, stop, step});
        return self.slice(ranges);
      });
}

}  // namespace shardrand::python
