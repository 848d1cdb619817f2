#pragma once

#include <nanobind/nanobind.h>

// The parts of shardrand._core that have a file of their own.
namespace shardrand::python {

void bind_files(nanobind::module_& module);
void bind_tensor_ops(nanobind::module_& module);
void bind_triton(nanobind::module_& module);

}  // namespace shardrand::python
