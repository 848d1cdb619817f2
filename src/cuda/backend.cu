#include <cuda_runtime.h>

#include "cuda/api.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/entry.hpp"
#include "gpu/multinomial.hpp"

namespace shardrand {

using detail::gpu::CudaApi;

template <class Kernel>
cudaError_t CudaApi::launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel) {
  return launch_entry<CudaApi>(stream, thread_blocks, kernel);
}

Gpu current_gpu(const Cuda& /*cuda*/) { return detail::gpu::current_gpu<CudaApi>(); }

void detail::run(const Cuda& cuda, const Plan& plan, const Inputs& inputs, const View& out) {
  gpu::run<CudaApi>(cuda, plan, inputs, out);
}

void detail::run(const Cuda& cuda, const std::vector<const Plan*>& plans,
                 const std::vector<View>& views) {
  gpu::run<CudaApi>(cuda, plans, views);
}

void detail::run(const Cuda& cuda, const Multinomial& op, const View& out) {
  gpu::run<CudaApi>(cuda, op, out);
}

void advance(const Cuda& cuda, const StateTensors& state, std::uint64_t increment) {
  detail::gpu::advance<CudaApi>(cuda, state, increment);
}

}  // namespace shardrand
