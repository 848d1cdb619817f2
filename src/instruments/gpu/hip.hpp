#pragma once

#include "hip/api.hpp"
#include "instruments/gpu/arguments.hpp"

namespace shardrand::detail::gpu {

/// What `bench` and `verify` need of HIP, beyond what the back end does. See
/// instruments/gpu/cuda.hpp.
struct HipInstruments : HipApi {
#define SHARDRAND_VENDOR_NAME(name) hip##name
#include "instruments/gpu/common_names.inl"

  static Status instantiate(Executable* executable, Graph graph) {
    return hipGraphInstantiate(executable, graph, nullptr, nullptr, 0);
  }
  static Properties properties_of(int device);

  static constexpr GeneratorLibrary generators{"rocRAND",
                                               "librocrand.so.1",
                                               404,
                                               104,
                                               "rocrand_create_generator",
                                               "rocrand_destroy_generator",
                                               "rocrand_set_stream",
                                               "rocrand_set_ordering",
                                               "rocrand_generate_uniform",
                                               "rocrand_generate_uniform_double",
                                               "rocrand_generate_normal",
                                               "rocrand_generate_normal_double"};

  static TorchStyleLaunch<HipApi> torch_style();
};

}  // namespace shardrand::detail::gpu
