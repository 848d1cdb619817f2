#include <hip/hip_runtime.h>

#include "gpu/device.hpp"
#include "gpu/entry.hpp"
#include "instruments/gpu/hip.hpp"
#include "instruments/gpu/torch_style.hpp"

#if __has_include(<rocrand/rocrand_kernel.h>)
#define SHARDRAND_HAVE_ROCRAND
#include <rocrand/rocrand_kernel.h>
#endif

namespace shardrand::detail::gpu {

#ifdef SHARDRAND_HAVE_ROCRAND
static_assert(HipInstruments::generators.philox == ROCRAND_RNG_PSEUDO_PHILOX4_32_10);

struct RocrandPhilox {
  rocrand_state_philox4x32_10 state;

  __device__ RocrandPhilox(std::uint64_t seed, std::uint64_t subsequence, std::uint64_t offset) {
    rocrand_init(seed, subsequence, offset, &state);
  }
  __device__ void uniforms(float (&out)[4]) { unpack(rocrand_uniform4(&state), out); }
  __device__ void normals(float (&out)[4]) { unpack(rocrand_normal4(&state), out); }
  __device__ void uniforms(double (&out)[2]) { unpack(rocrand_uniform_double2(&state), out); }
  __device__ void normals(double (&out)[2]) { unpack(rocrand_normal_double2(&state), out); }
};

namespace {

hipError_t launch_over_rocrand(hipStream_t stream, std::uint32_t thread_blocks,
                               const PeerFill& fill) {
  return with_torch_style_kernel<RocrandPhilox>(fill, [&](const auto& kernel) {
    return launch_entry<HipApi>(stream, thread_blocks, kernel);
  });
}

}  // namespace

TorchStyleLaunch<HipApi> HipInstruments::torch_style() { return launch_over_rocrand; }
#else
TorchStyleLaunch<HipApi> HipInstruments::torch_style() { return nullptr; }
#endif

Properties HipInstruments::properties_of(int device) {
  const auto must = [](Status status) { check<HipApi>(status, "query the GPU"); };
  hipDeviceProp_t all{};
  int driver = 0;
  int runtime = 0;
  must(hipGetDeviceProperties(&all, device));
  must(hipDriverGetVersion(&driver));
  must(hipRuntimeGetVersion(&runtime));
  return {all.name,
          all.gcnArchName + (", HIP driver " + std::to_string(driver)) + ", runtime " +
              std::to_string(runtime),
          all.clockRate,
          all.memoryClockRate,
          all.memoryBusWidth,
          all.l2CacheSize};
}

}  // namespace shardrand::detail::gpu
