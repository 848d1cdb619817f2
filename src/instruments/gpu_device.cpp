#include "instruments/device.hpp"
#include "runtime/gpu_runtime.hpp"

#ifdef SHARDRAND_HAS_CUDA
#include "instruments/gpu/cuda.hpp"
#include "instruments/vendor_device.hpp"
#endif

namespace shardrand::instruments {

std::unique_ptr<Device> open_gpu(Vendor vendor) {
  // This throws for a back end that was not built.
  static_cast<void>(runtime::gpu_runtime(vendor));
#ifdef SHARDRAND_HAS_CUDA
  if (vendor == Vendor::nvidia)
    return std::make_unique<VendorDevice<detail::gpu::CudaInstruments>>();
#endif
  void* const open = runtime::hip_module_function("shardrand_module_device");
  return std::unique_ptr<Device>(reinterpret_cast<Device* (*)()>(open)());
}

}  // namespace shardrand::instruments
