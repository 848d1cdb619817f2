#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "shardrand/detail/backends/gpu.hpp"

namespace shardrand::detail::gpu {

/// The HIP runtime, under the names that the shared host code uses.
struct HipApi {
  using Backend = Hip;
  using Status = hipError_t;
  using Stream = hipStream_t;
  using Context = int;  // a HIP thread keeps only the number of its device

  static constexpr const char* name = "hip";
  static constexpr Vendor vendor = Vendor::amd;

  static constexpr auto success = hipSuccess;
  static constexpr auto error_name = hipGetErrorName;
  static constexpr auto error_text = hipGetErrorString;
  static constexpr auto take_last_error = hipGetLastError;

  static constexpr auto count_devices = hipGetDeviceCount;
  static constexpr auto get_device = hipGetDevice;
  static constexpr auto set_device = hipSetDevice;
  static constexpr auto get_attribute = hipDeviceGetAttribute;
  static constexpr auto multiprocessors = hipDeviceAttributeMultiprocessorCount;
  static constexpr auto threads_per_multiprocessor = hipDeviceAttributeMaxThreadsPerMultiProcessor;

  static constexpr auto get_context = hipGetDevice;
  static constexpr auto set_context = hipSetDevice;
  static Status get_memory_device(int* device, const void* memory) {
    hipPointerAttribute_t attributes{};
    const Status status = hipPointerGetAttributes(&attributes, memory);
    *device = attributes.device;
    return status;
  }

  static constexpr auto get_capture_status = hipStreamIsCapturing;
  static constexpr auto not_capturing = hipStreamCaptureStatusNone;

  static constexpr Status (*allocate)(void**, std::size_t) = hipMalloc;
  static constexpr auto release = hipFree;
  static constexpr auto copy = hipMemcpy;
  static constexpr auto to_host = hipMemcpyDeviceToHost;

  static constexpr Status (*launch_kernel)(const void*, dim3, dim3, void**, std::size_t,
                                           Stream) = hipLaunchKernel;
  template <class Kernel>
  static Status launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel);
};

}  // namespace shardrand::detail::gpu
