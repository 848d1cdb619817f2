#ifdef SHARDRAND_HAVE_ROCRAND
#include <rocrand/rocrand.h>
#endif

#include "cases.hpp"
#include "gpu_cases.hpp"
#include "hip/api.hpp"

namespace bench {
namespace {

struct Api : sr::detail::gpu::HipApi {
  using Event = hipEvent_t;
  static constexpr Status (*create_event)(Event*) = hipEventCreate;
  static constexpr auto destroy_event = hipEventDestroy;
  static constexpr auto record_event = hipEventRecord;
  static constexpr auto wait_for_event = hipEventSynchronize;
  static constexpr auto time_between = hipEventElapsedTime;
  static constexpr auto set_bytes = hipMemsetAsync;
};

#ifdef SHARDRAND_HAVE_ROCRAND
void must(rocrand_status status) {
  if (status != ROCRAND_STATUS_SUCCESS)
    throw std::runtime_error("rocRAND status " + std::to_string(status));
}

void add_rocrand_cases() {
  rocrand_generator generator = nullptr;  // lives as long as the program
  must(rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  GpuCases<Api>::add_peer("rocrand", "rand", [generator](auto* out, std::size_t size) {
    if constexpr (sizeof *out == 4) {
      must(rocrand_generate_uniform(generator, out, size));
    } else {
      must(rocrand_generate_uniform_double(generator, out, size));
    }
  });
  GpuCases<Api>::add_peer("rocrand", "randn", [generator](auto* out, std::size_t size) {
    if constexpr (sizeof *out == 4) {
      must(rocrand_generate_normal(generator, out, size, 0, 1));
    } else {
      must(rocrand_generate_normal_double(generator, out, size, 0, 1));
    }
  });
}
#else
void add_rocrand_cases() { benchmark::AddCustomContext("rocrand", "not found by the build"); }
#endif

}  // namespace

void add_hip_cases() {
  if (GpuCases<Api>::add_ours()) add_rocrand_cases();
}

}  // namespace bench
