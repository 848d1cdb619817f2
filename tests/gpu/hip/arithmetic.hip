// Small kernels for check_arithmetic.py, which reads their instructions. They never run.
#include <hip/hip_runtime.h>

#include "gpu/store.hpp"
#include "shardrand/detail/plan/any_sampler.hpp"
#include "shardrand/detail/values/native_sampler.hpp"

using namespace shardrand;
using namespace shardrand::detail;

#define KERNEL extern "C" __global__ void

constexpr Arithmetic native{Vendor::amd, Math::gpu, true};

KERNEL torch_log(float* x) { *x = logf(*x); }
KERNEL our_log(float* x) { *x = scalar::fast_log<float>(native, *x); }

// PyTorch's transforms of a uniform or normal `x`, with its cast to float16.

KERNEL torch_uniform(_Float16* out, float x, float range, _Float16 low, _Float16 high) {
  const auto value = static_cast<_Float16>(x * range + float{low});
  *out = float{value} == float{high} ? low : value;
}
KERNEL torch_normal(_Float16* out, float x, float mean, float std) {
  *out = static_cast<_Float16>(x * std + mean);
}
KERNEL torch_log_normal(_Float16* out, float x, float mean, float std) {
  *out = static_cast<_Float16>(expf(x * std + mean));
}
KERNEL torch_exponential(_Float16* out, float x, float lambd) {
  *out = static_cast<_Float16>(-1 / lambd * (x >= 1 - 0x1p-24F ? -0x1p-24F : logf(x)));
}
KERNEL torch_cauchy(_Float16* out, float x, float median, float sigma) {
  *out = static_cast<_Float16>(median + sigma * tanf(3.14159265F * (x - 0.5F)));
}
KERNEL torch_geometric(_Float16* out, float x, float p) {
  *out = static_cast<_Float16>(ceilf(logf(x) / log1pf(-p)));
}

// Ours, four values at a time, as the back end stores them.

template <class Sampler>
__device__ void store_block(Float16* out, const Block& block, const Sampler& sampler) {
  const float values[] = {value_at(sampler, block, 0), value_at(sampler, block, 1),
                          value_at(sampler, block, 2), value_at(sampler, block, 3)};
  gpu::store_vector(out, values);
}

#define OURS(name, Sampler)                                       \
  KERNEL our_##name(Float16* out, Block block, Sampler sampler) { \
    store_block(out, block, sampler);                             \
  }

using NativeNormal = NativeSampler<Vendor::amd, scalar::NormalSampler<float>>;
using NativeExponential = NativeSampler<Vendor::amd, scalar::ExponentialSampler<float>>;

OURS(uniform, scalar::NarrowUniformSampler)
OURS(normal, scalar::NormalSampler<float>)
OURS(native_normal, NativeNormal)
OURS(exponential, scalar::ExponentialSampler<float>)
OURS(native_exponential, NativeExponential)
OURS(cauchy, scalar::CauchySampler<float>)

// What must equal a CPU's values.

__device__ void store_each(Float16* out, const Block* blocks, Arithmetic how, float a, float b) {
  const scalar::NormalSampler<float> normal{{}, how, a, b};
  store_block(out, blocks[0], scalar::NarrowUniformSampler{{}, how, a, b, a, b});
  store_block(out + 4, blocks[1], normal);
  store_block(out + 8, blocks[2], scalar::LogNormalSampler<float>{{}, normal});
  store_block(out + 12, blocks[3], scalar::ExponentialSampler<float>{{}, how, a});
  store_block(out + 16, blocks[4], scalar::CauchySampler<float>{{}, how, a, b});
  store_block(out + 20, blocks[5], scalar::GeometricSampler<float>{{}, how, a, b});
  store_block(out + 24, blocks[6], scalar::KeyedUniformSampler<float>{{}, 0x7FF, a, a, b});
  store_block(out + 28, blocks[7], scalar::KeyedNormalSampler<float>{{}, how.vendor, a, b});
}

KERNEL exact_portable(Float16* out, const Block* blocks, float a, float b) {
  store_each(out, blocks, {Vendor::amd, Math::portable, true}, a, b);
}
KERNEL exact_nvidia(Float16* out, const Block* blocks, float a, float b) {
  store_each(out, blocks, {Vendor::nvidia, Math::gpu, true}, a, b);
}
KERNEL exact_doubles(double* out, const Block* blocks, Vendor vendor, double a, double b) {
  const Arithmetic how{vendor, Math::portable, false};
  const scalar::NormalSampler<double> normal{{}, how, a, b};
  out[0] = value_at(scalar::UniformSampler<double>{{}, vendor, a, b, b}, blocks[0], 0);
  out[1] = value_at(scalar::LogNormalSampler<double>{{}, normal}, blocks[1], 0);
  out[2] = value_at(scalar::ExponentialSampler<double>{{}, how, a}, blocks[2], 0);
  out[3] = value_at(scalar::CauchySampler<double>{{}, how, a, b}, blocks[3], 0);
  out[4] = value_at(scalar::GeometricSampler<double>{{}, how, a, b}, blocks[4], 0);
  out[5] = value_at(scalar::KeyedUniformSampler<double>{{}, 0x1FFFFF, a, a, b}, blocks[5], 0);
  out[6] = value_at(scalar::KeyedNormalSampler<double>{{}, vendor, a, b}, blocks[6], 0);
}
