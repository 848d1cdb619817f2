#include "hip/api.hpp"
#include "vendor_runtime.hpp"

// All that this loadable module exports.
extern "C" [[gnu::visibility("default")]] const shardrand::GpuRuntime* shardrand_hip_runtime() {
  static const shardrand::detail::gpu::VendorRuntime<shardrand::detail::gpu::HipApi> runtime;
  return &runtime;
}
