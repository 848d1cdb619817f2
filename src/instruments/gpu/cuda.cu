#include <cuda_runtime.h>

#include "gpu/device.hpp"
#include "gpu/entry.hpp"
#include "instruments/gpu/cuda.hpp"
#include "instruments/gpu/special_functions.hpp"
#include "instruments/gpu/torch_style.hpp"

#if __has_include(<curand_kernel.h>)
#define SHARDRAND_HAVE_CURAND
#include <curand_kernel.h>
#endif

namespace shardrand::detail::gpu {

struct NvidiaUnit {
  template <class Function>
  SHARDRAND_HOST_DEVICE static float evaluate([[maybe_unused]] float input) {
#ifdef __CUDA_ARCH__
    return Function::hardware(input);
#else
    std::abort();
#endif
  }
};

cudaError_t CudaInstruments::launch_comparison(Stream stream, std::uint32_t thread_blocks,
                                               unsigned function, Disagreement* reports) {
  return visit_kind(SpecialFunctions{}, function, [&](auto tag) {
    using Kernel = ComparisonKernel<typename decltype(tag)::Type, NvidiaUnit>;
    return launch_entry<CudaApi>(stream, thread_blocks, Kernel{reports});
  });
}

#ifdef SHARDRAND_HAVE_CURAND
static_assert(CudaInstruments::generators.philox == CURAND_RNG_PSEUDO_PHILOX4_32_10 &&
              CudaInstruments::generators.dynamic_ordering == CURAND_ORDERING_PSEUDO_DYNAMIC);

struct CurandPhilox {
  curandStatePhilox4_32_10_t state;

  __device__ CurandPhilox(std::uint64_t seed, std::uint64_t subsequence, std::uint64_t offset) {
    curand_init(seed, subsequence, offset, &state);
  }
  __device__ void uniforms(float (&out)[4]) { unpack(curand_uniform4(&state), out); }
  __device__ void normals(float (&out)[4]) { unpack(curand_normal4(&state), out); }
  __device__ void uniforms(double (&out)[2]) { unpack(curand_uniform2_double(&state), out); }
  __device__ void normals(double (&out)[2]) { unpack(curand_normal2_double(&state), out); }
};

namespace {

cudaError_t launch_over_curand(cudaStream_t stream, std::uint32_t thread_blocks,
                               const PeerFill& fill) {
  return with_torch_style_kernel<CurandPhilox>(fill, [&](const auto& kernel) {
    return launch_entry<CudaApi>(stream, thread_blocks, kernel);
  });
}

}  // namespace

TorchStyleLaunch<CudaApi> CudaInstruments::torch_style() { return launch_over_curand; }
#else
TorchStyleLaunch<CudaApi> CudaInstruments::torch_style() { return nullptr; }
#endif

Properties CudaInstruments::properties_of(int device) {
  const auto must = [](Status status) { check<CudaApi>(status, "query the GPU"); };
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    must(cudaDeviceGetAttribute(&value, which, device));
    return value;
  };
  const auto version = [&](Status (*get)(int*)) {
    int number = 0;
    must(get(&number));
    return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
  };
  cudaDeviceProp all{};
  must(cudaGetDeviceProperties(&all, device));
  return {all.name,
          "sm_" + std::to_string(all.major * 10 + all.minor) + ", driver for CUDA " +
              version(cudaDriverGetVersion) + ", runtime " + version(cudaRuntimeGetVersion),
          attribute(cudaDevAttrClockRate),
          attribute(cudaDevAttrMemoryClockRate),
          all.memoryBusWidth,
          all.l2CacheSize};
}

}  // namespace shardrand::detail::gpu
