// Typed draws in a program's own kernels, from the headers alone. nvcc and hipcc compile this file.
#ifdef __HIP__
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#else
#include <cuda_fp16.h>
#endif

#include <string>

#include "shardrand/typed_draw.hpp"

namespace sr = shardrand;

__device__ std::int64_t thread() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::int64_t threads() { return std::int64_t{gridDim.x} * blockDim.x; }

// Run it with -scale to take the noise off again: none is ever stored.
__global__ void perturb(float* weights, float scale,
                        const sr::TypedDraw<sr::Normal, float, 4> noise) {
  noise.for_each(
      thread(), threads(), [&](auto at) { return at.load(weights); },
      [&](auto at, auto z, auto w) {
        for (int i = 0; i < 4; ++i) w[i] = fmaf(scale, z[i], w[i]);
        at.store(weights, w);
      });
}

// residual + F.dropout(x, p), where scale is 1 / (1 - p).
__global__ void drop_and_add(float* residual, const float* x, float scale,
                             const sr::TypedDraw<sr::DropoutMask, bool, 4> mask) {
  struct Inputs {
    sr::Vector<float, 4> residual, x;
  };
  mask.for_each(
      thread(), threads(),
      [&](auto at) {
        return Inputs{at.load(residual), at.load(x)};
      },
      [&](auto at, auto keep, Inputs in) {
        for (int i = 0; i < 4; ++i) in.residual[i] += keep[i] ? in.x[i] * scale : 0;
        at.store(residual, in.residual);
      });
}

// Rounds finite numbers up or down in proportion to their low 16 bits. Draw RandInt{0, 65536}.
__global__ void round_stochastically(sr::BFloat16* out, const float* x,
                                     const sr::TypedDraw<sr::RandInt, std::uint16_t, 4> dither) {
  dither.for_each(
      thread(), threads(), [&](auto at) { return at.load(x); },
      [&](auto at, auto bits, auto exact) {
        sr::Vector<sr::BFloat16, 4> rounded;
        for (int i = 0; i < 4; ++i) {
          rounded[i].bits = static_cast<std::uint16_t>((__float_as_uint(exact[i]) + bits[i]) >> 16);
        }
        at.store(out, rounded);
      });
}

// Single elements are simpler to use, but each load waits for the store before it.
__global__ void apply_dropout(float* x, float scale,
                              const sr::TypedDraw<sr::DropoutMask, bool> mask) {
  mask.for_each(thread(), threads(),
                [&](std::int64_t i, bool keep) { x[i] = keep ? x[i] * scale : 0; });
}

// One element at a time, in the vendor's own type.
__global__ void read_halves(__half* out, const sr::TypedDraw<sr::Uniform, __half> draw) {
  for (std::int64_t i = thread(); i < draw.numel(); i += threads()) out[i] = draw.at(i);
}

const void* typed_kernel(const std::string& name) {
  if (name == "perturb") return reinterpret_cast<const void*>(perturb);
  if (name == "apply_dropout") return reinterpret_cast<const void*>(apply_dropout);
  if (name == "drop_and_add") return reinterpret_cast<const void*>(drop_and_add);
  if (name == "round_stochastically") return reinterpret_cast<const void*>(round_stochastically);
  return reinterpret_cast<const void*>(read_halves);
}
