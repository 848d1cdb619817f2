#pragma once

#include "cuda/api.hpp"
#include "instruments/gpu/arguments.hpp"

namespace shardrand::detail::gpu {

/// What `bench` and `verify` need of CUDA, beyond what the back end does.
struct CudaInstruments : CudaApi {
  using Event = cudaEvent_t;
  using Graph = cudaGraph_t;
  using Executable = cudaGraphExec_t;

  static constexpr auto to_device = cudaMemcpyHostToDevice;
  static constexpr auto set_bytes = cudaMemsetAsync;
  static constexpr auto get_memory_sizes = cudaMemGetInfo;

  static constexpr auto create_stream = cudaStreamCreate;
  static constexpr auto destroy_stream = cudaStreamDestroy;
  static constexpr auto add_callback = cudaStreamAddCallback;

  static constexpr Status (*create_event)(Event*) = cudaEventCreate;
  static constexpr auto destroy_event = cudaEventDestroy;
  static constexpr auto record_event = cudaEventRecord;
  static constexpr auto wait_for_event = cudaEventSynchronize;
  static constexpr auto milliseconds_between = cudaEventElapsedTime;

  /// A capture in this mode fails if anything allocates or waits.
  static constexpr auto strict_capture = cudaStreamCaptureModeGlobal;
  static constexpr auto begin_capture = cudaStreamBeginCapture;
  static constexpr auto end_capture = cudaStreamEndCapture;
  static Status instantiate(Executable* executable, Graph graph) {
    return cudaGraphInstantiate(executable, graph, 0);
  }
  static constexpr auto launch_graph = cudaGraphLaunch;
  static constexpr auto destroy_graph = cudaGraphDestroy;
  static constexpr auto destroy_executable = cudaGraphExecDestroy;

  static Properties properties_of(int device);

  static constexpr GeneratorLibrary generators{"cuRAND",
                                               "libcurand.so.10",
                                               161,
                                               104,
                                               "curandCreateGenerator",
                                               "curandDestroyGenerator",
                                               "curandSetStream",
                                               "curandSetGeneratorOrdering",
                                               "curandGenerateUniform",
                                               "curandGenerateUniformDouble",
                                               "curandGenerateNormal",
                                               "curandGenerateNormalDouble"};

  /// Null if the build lacked the generators' device headers.
  static TorchStyleLaunch<CudaApi> torch_style();
  /// Needs room for a report from each thread.
  static Status launch_comparison(Stream stream, std::uint32_t thread_blocks, unsigned function,
                                  Disagreement* reports);
};

}  // namespace shardrand::detail::gpu
