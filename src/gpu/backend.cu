// nvcc compiles this file into `shardrand::cuda`, and hipcc into `shardrand::hip`.
#ifdef __HIP__
#include <hip/hip_runtime.h>

#include "hip/api.hpp"
using VendorApi = shardrand::detail::gpu::HipApi;
#else
#include "cuda/api.hpp"
using VendorApi = shardrand::detail::gpu::CudaApi;
#endif

#include "gpu/dispatch.hpp"
#include "gpu/entry.hpp"
#include "gpu/multinomial.hpp"

template <class Kernel>
auto VendorApi::launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel) -> Status {
  return launch_entry<VendorApi>(stream, thread_blocks, kernel);
}

namespace shardrand {

using Backend = VendorApi::Backend;

Gpu current_gpu(const Backend& /*backend*/) { return detail::gpu::current_gpu<VendorApi>(); }

void detail::run(const Backend& backend, const Plan& plan, const Inputs& inputs, const View& out) {
  gpu::run<VendorApi>(backend, plan, inputs, out);
}

void detail::run(const Backend& backend, const std::vector<const Plan*>& plans,
                 const std::vector<View>& views) {
  gpu::run<VendorApi>(backend, plans, views);
}

void detail::run(const Backend& backend, const Multinomial& op, const View& out) {
  gpu::run<VendorApi>(backend, op, out);
}

void advance(const Backend& backend, const StateTensors& state, std::uint64_t increment) {
  detail::gpu::advance<VendorApi>(backend, state, increment);
}

}  // namespace shardrand
