#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "cuda/driver.hpp"
#include "shardrand/detail/backends/gpu.hpp"

namespace shardrand::detail::gpu {

/// The CUDA runtime, under the names that the shared host code uses.
struct CudaApi {
  using Backend = Cuda;
  using Status = cudaError_t;
  using Stream = cudaStream_t;
  using Context = CUcontext;  // null in a thread that has used no GPU

  static constexpr const char* name = "cuda";
  static constexpr Vendor vendor = Vendor::nvidia;

  static constexpr auto success = cudaSuccess;
  static constexpr auto error_name = cudaGetErrorName;
  static constexpr auto error_text = cudaGetErrorString;
  static constexpr auto take_last_error = cudaGetLastError;

  static constexpr auto count_devices = cudaGetDeviceCount;
  static constexpr auto get_device = cudaGetDevice;
  static constexpr auto set_device = cudaSetDevice;
  static constexpr auto get_attribute = cudaDeviceGetAttribute;
  static constexpr auto multiprocessors = cudaDevAttrMultiProcessorCount;
  static constexpr auto threads_per_multiprocessor = cudaDevAttrMaxThreadsPerMultiProcessor;

  static constexpr auto get_context = cuda_driver::get_context;
  static constexpr auto set_context = cuda_driver::set_context;
  static constexpr auto get_memory_device = cuda_driver::get_memory_device;

  static constexpr auto get_capture_status = cudaStreamIsCapturing;
  static constexpr auto not_capturing = cudaStreamCaptureStatusNone;

  static constexpr Status (*allocate)(void**, std::size_t) = cudaMalloc;
  static constexpr auto release = cudaFree;
  static constexpr auto copy = cudaMemcpy;
  static constexpr auto to_host = cudaMemcpyDeviceToHost;

  static constexpr Status (*launch_kernel)(const void*, dim3, dim3, void**, std::size_t,
                                           Stream) = cudaLaunchKernel;
  template <class Kernel>
  static Status launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel);
};

}  // namespace shardrand::detail::gpu
