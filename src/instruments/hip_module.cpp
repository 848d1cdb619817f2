// The module holds all that needs HIP's runtime: the back end, and its instruments.
#include "instruments/gpu/hip.hpp"
#include "instruments/vendor_device.hpp"
#include "module_stamp.hpp"
#include "runtime/gpu_module.hpp"

const char* shardrand_module_stamp() { return shardrand::runtime::module_stamp; }

const shardrand::runtime::GpuRuntime* shardrand_module_runtime() {
  static const shardrand::runtime::VendorRuntime<shardrand::detail::gpu::HipApi> runtime;
  return &runtime;
}

extern "C" [[gnu::visibility("default")]] shardrand::instruments::Device*
shardrand_module_device() {
  return new shardrand::instruments::VendorDevice<shardrand::detail::gpu::HipInstruments>();
}
