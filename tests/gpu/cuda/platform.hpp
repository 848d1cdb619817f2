#pragma once

#include "cuda/api.hpp"

/// What tests need of the runtime, beyond what the back end does.
struct Platform : shardrand::detail::gpu::CudaApi {
  using Graph = cudaGraph_t;
  using Executable = cudaGraphExec_t;

  static constexpr bool is_hardware = true;
  static constexpr auto to_device = cudaMemcpyHostToDevice;

  static constexpr auto create_stream = cudaStreamCreate;
  static constexpr auto destroy_stream = cudaStreamDestroy;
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
};
