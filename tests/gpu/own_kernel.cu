// The headers alone, in a program's own kernels. Both nvcc and hipcc compile this file.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include "shardrand/shardrand.hpp"

namespace sr = shardrand;

// Adds noise without ever storing it.
__global__ void add_noise(float* x, const sr::Draw noise) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < noise.numel()) x[i] += noise.at<float>(i);
}

// Each thread reads the words that curand_init(seed, thread, offset) would give it.
__global__ void first_words(std::uint32_t* words, const sr::State state) {
  sr::Engine engine(state.seed, threadIdx.x, state.offset);
  words[threadIdx.x] = engine();
}

// What a Triton kernel gets of tl.rand and tl.randn.
__global__ void triton_values(float* pairs, std::uint64_t seed) {
  pairs[2 * threadIdx.x] = sr::triton::rand(seed, threadIdx.x);
  pairs[2 * threadIdx.x + 1] = sr::triton::randn(seed, threadIdx.x);
}

// The vendor's own function, which `trunc_normal_` calls.
__global__ void vendors_erfinv(float* x) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = erfinvf(x[i]);
}

void launch_add_noise(float* x, const sr::Draw& noise) {
  add_noise<<<static_cast<unsigned>((noise.numel() + 255) / 256), 256>>>(x, noise);
}

void launch_first_words(std::uint32_t* words, unsigned threads, const sr::State& state) {
  first_words<<<1, threads>>>(words, state);
}

void launch_triton_values(float* pairs, unsigned threads, std::uint64_t seed) {
  triton_values<<<1, threads>>>(pairs, seed);
}
