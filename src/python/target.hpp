#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <optional>

#include "shardrand/draw.hpp"
#include "shardrand/profile.hpp"
#include "shardrand/view.hpp"

namespace shardrand::python {

/// Memory that Python lends to a fill, and the device that it is on.
struct Target {
  View view;
  std::optional<Vendor> vendor;  // none for the host
  int device = 0;
  nanobind::ndarray<> loan;  // keeps an exported array alive, and from being resized
};

/// The memory of a DLPack or buffer object, never a copy of it.
Target borrow(nanobind::handle array);

/// Touches no Python object. A GPU fill is only enqueued on `stream`.
void fill(const Draw& draw, const Target& target, int threads, std::uintptr_t stream);

}  // namespace shardrand::python
