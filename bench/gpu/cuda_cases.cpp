#ifdef SHARDRAND_HAVE_CURAND
#include <curand.h>
#endif

#include "cases.hpp"
#include "cuda/api.hpp"
#include "gpu_cases.hpp"

namespace bench {
namespace {

struct Api : sr::detail::gpu::CudaApi {
  using Event = cudaEvent_t;
  static constexpr Status (*create_event)(Event*) = cudaEventCreate;
  static constexpr auto destroy_event = cudaEventDestroy;
  static constexpr auto record_event = cudaEventRecord;
  static constexpr auto wait_for_event = cudaEventSynchronize;
  static constexpr auto time_between = cudaEventElapsedTime;
  static constexpr auto set_bytes = cudaMemsetAsync;
};

#ifdef SHARDRAND_HAVE_CURAND
void must(curandStatus_t status) {
  if (status != CURAND_STATUS_SUCCESS)
    throw std::runtime_error("cuRAND status " + std::to_string(status));
}

void add_curand_cases() {
  curandGenerator_t generator = nullptr;  // lives as long as the program
  must(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  GpuCases<Api>::add_peer("curand", "rand", [generator](auto* out, std::size_t size) {
    if constexpr (sizeof *out == 4) {
      must(curandGenerateUniform(generator, out, size));
    } else {
      must(curandGenerateUniformDouble(generator, out, size));
    }
  });
  GpuCases<Api>::add_peer("curand", "randn", [generator](auto* out, std::size_t size) {
    if constexpr (sizeof *out == 4) {
      must(curandGenerateNormal(generator, out, size, 0, 1));
    } else {
      must(curandGenerateNormalDouble(generator, out, size, 0, 1));
    }
  });
}
#else
void add_curand_cases() { benchmark::AddCustomContext("curand", "not found by the build"); }
#endif

}  // namespace

void add_cuda_cases() {
  if (GpuCases<Api>::add_ours()) add_curand_cases();
}

}  // namespace bench
