#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <shardrand/shardrand.hpp>

namespace sr = shardrand;

// Prints the torch.rand(1) that an NVIDIA GPU gives for seed 0.
int main() try {
  std::fprintf(stderr, "on %s\n", to_string(sr::current_gpu(sr::Hip{})).c_str());
  float* x = nullptr;
  float value = 0;
  sr::Generator gen{sr::Gpu::named("a100"), 0};
  if (hipMalloc(reinterpret_cast<void**>(&x), sizeof *x) != hipSuccess) return 1;
  sr::rand(sr::Hip{}, gen, sr::View{x, {1}});
  if (hipMemcpy(&value, x, sizeof value, hipMemcpyDeviceToHost) != hipSuccess) return 1;
  std::printf("%.4f\n", value);
} catch (const sr::Error& error) {
  std::puts(error.what());
}
