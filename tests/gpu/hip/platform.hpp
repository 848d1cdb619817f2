#pragma once

#include "hip/api.hpp"

/// What tests need of the runtime, beyond what the back end does.
struct Platform : shardrand::detail::gpu::HipApi {
  using Graph = hipGraph_t;
  using Executable = hipGraphExec_t;

  static constexpr bool is_hardware = true;
  static constexpr auto to_device = hipMemcpyHostToDevice;

  static constexpr auto create_stream = hipStreamCreate;
  static constexpr auto destroy_stream = hipStreamDestroy;
  /// A capture in this mode fails if anything allocates or waits.
  static constexpr auto strict_capture = hipStreamCaptureModeGlobal;
  static constexpr auto begin_capture = hipStreamBeginCapture;
  static constexpr auto end_capture = hipStreamEndCapture;
  static Status instantiate(Executable* executable, Graph graph) {
    return hipGraphInstantiate(executable, graph, nullptr, nullptr, 0);
  }
  static constexpr auto launch_graph = hipGraphLaunch;
  static constexpr auto destroy_graph = hipGraphDestroy;
  static constexpr auto destroy_executable = hipGraphExecDestroy;
};
