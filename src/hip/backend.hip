#include <hip/hip_runtime.h>

#include "gpu/dispatch.hpp"
#include "gpu/entry.hpp"
#include "gpu/multinomial.hpp"
#include "hip/api.hpp"

namespace shardrand {

using detail::gpu::HipApi;

template <class Kernel>
hipError_t HipApi::launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel) {
  return launch_entry<HipApi>(stream, thread_blocks, kernel);
}

Gpu current_gpu(const Hip& /*hip*/) { return detail::gpu::current_gpu<HipApi>(); }

void detail::run(const Hip& hip, const Plan& plan, const Inputs& inputs, const View& out) {
  gpu::run<HipApi>(hip, plan, inputs, out);
}

void detail::run(const Hip& hip, const std::vector<const Plan*>& plans,
                 const std::vector<View>& views) {
  gpu::run<HipApi>(hip, plans, views);
}

void detail::run(const Hip& hip, const Multinomial& op, const View& out) {
  gpu::run<HipApi>(hip, op, out);
}

void advance(const Hip& hip, const StateTensors& state, std::uint64_t increment) {
  detail::gpu::advance<HipApi>(hip, state, increment);
}

}  // namespace shardrand
