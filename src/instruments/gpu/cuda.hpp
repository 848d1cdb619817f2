#pragma once

#include "cuda/api.hpp"
#include "instruments/gpu/arguments.hpp"

namespace shardrand::detail::gpu {

/// What `bench` and `verify` need of CUDA, beyond what the back end does.
struct CudaInstruments : CudaApi {
#define SHARDRAND_VENDOR_NAME(name) cuda##name
#include "instruments/gpu/common_names.inl"

  static Status instantiate(Executable* executable, Graph graph) {
    return cudaGraphInstantiate(executable, graph, 0);
  }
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
