#pragma once

#include "gpu/grid.hpp"

// For nvcc and hipcc only, after the runtime's header.
namespace shardrand::detail::gpu {

/// `Api` keeps the two vendors' symbols apart in a program that links both.
template <class Api, class Kernel>
__global__ void __launch_bounds__(thread_block_size, launch_bound<Kernel>)
    entry(const Kernel kernel) {
  const Thread thread{blockIdx.x, gridDim.x, threadIdx.x};
#ifdef __HIP_DEVICE_COMPILE__
  // Through its name, clang 15 would copy the whole argument to each thread's stack.
  static_cast<void>(kernel);
  (*(const Kernel*)__builtin_amdgcn_kernarg_segment_ptr())(thread);
#else
  kernel(thread);
#endif
}

/// Unlike `<<<>>>`, the runtime's `launch_kernel` returns this launch's own status.
template <class Api, class Kernel>
typename Api::Status launch_entry(typename Api::Stream stream, std::uint32_t thread_blocks,
                                  Kernel kernel) {
  void* arguments[] = {&kernel};
  return Api::launch_kernel(reinterpret_cast<const void*>(&entry<Api, Kernel>), dim3(thread_blocks),
                            dim3(thread_block_size), arguments, 0, stream);
}

}  // namespace shardrand::detail::gpu
