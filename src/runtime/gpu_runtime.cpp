#include "gpu_runtime.hpp"

namespace shardrand {

const GpuRuntime& gpu_runtime(Vendor vendor) {
  throw Error(Error::Kind::backend, vendor == Vendor::nvidia
                                        ? "cuda: this build has no CUDA back end"
                                        : "hip: this build has no HIP back end");
}

}  // namespace shardrand
