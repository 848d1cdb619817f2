#pragma once

#include "hip/api.hpp"
#include "instruments/gpu/arguments.hpp"

namespace shardrand::detail::gpu {

/// What `bench` and `verify` need of HIP, beyond what the back end does. See
/// instruments/gpu/cuda.hpp.
struct HipInstruments : HipApi {
  using Event = hipEvent_t;
  using Graph = hipGraph_t;
  using Executable = hipGraphExec_t;

  static constexpr auto to_device = hipMemcpyHostToDevice;
  static constexpr auto set_bytes = hipMemsetAsync;
  static constexpr auto get_memory_sizes = hipMemGetInfo;

  static constexpr auto create_stream = hipStreamCreate;
  static constexpr auto destroy_stream = hipStreamDestroy;
  static constexpr auto add_callback = hipStreamAddCallback;

  static constexpr Status (*create_event)(Event*) = hipEventCreate;
  static constexpr auto destroy_event = hipEventDestroy;
  static constexpr auto record_event = hipEventRecord;
  static constexpr auto wait_for_event = hipEventSynchronize;
  static constexpr auto milliseconds_between = hipEventElapsedTime;

  static constexpr auto strict_capture = hipStreamCaptureModeGlobal;
  static constexpr auto begin_capture = hipStreamBeginCapture;
  static constexpr auto end_capture = hipStreamEndCapture;
  static Status instantiate(Executable* executable, Graph graph) {
    return hipGraphInstantiate(executable, graph, nullptr, nullptr, 0);
  }
  static constexpr auto launch_graph = hipGraphLaunch;
  static constexpr auto destroy_graph = hipGraphDestroy;
  static constexpr auto destroy_executable = hipGraphExecDestroy;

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
