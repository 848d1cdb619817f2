#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "shardrand/dtype.hpp"

// What the host hands to, and gets from, the kernels and calls that serve `bench` and `verify`.
// None of that is in the installed libraries. See instruments/gpu/cuda.hpp.
namespace shardrand::detail::gpu {

/// What peers are timed on: `torch.rand` or `torch.randn`, into memory without gaps.
struct PeerFill {
  bool normal;
  DType dtype;
  void* out;
  std::int64_t size;
};

template <class Api>
using TorchStyleLaunch = typename Api::Status (*)(typename Api::Stream stream,
                                                  std::uint32_t thread_blocks,
                                                  const PeerFill& fill);

/// Where a special function's hardware and its model differ.
struct Disagreement {
  std::uint32_t count;
  std::uint32_t first;    // the input's number
  float hardware, model;  // of that input
};

struct Properties {
  std::string name, versions;
  int kilohertz, memory_kilohertz, bus_bits, cache_bytes;
};

/// How to load and call a vendor's library of generators. cuRAND and rocRAND differ only in these.
struct GeneratorLibrary {
  const char *name, *file;
  int philox, dynamic_ordering;
  const char *create, *destroy, *set_stream, *set_ordering;
  const char *uniform_floats, *uniform_doubles, *normal_floats, *normal_doubles;
};

}  // namespace shardrand::detail::gpu
