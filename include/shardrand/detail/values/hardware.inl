// The functions that PyTorch's kernels call, for a GPU that is producing its own vendor's values.
// Device code only.
namespace hardware {

#ifdef __HIP__
#define SHARDRAND_DEVICE_FN __attribute__((device)) inline
#else
#define SHARDRAND_DEVICE_FN __device__ inline
#endif

#ifdef __CUDA_ARCH__
inline constexpr Vendor vendor = Vendor::nvidia;

SHARDRAND_DEVICE_FN float fast_log(float x) { return __logf(x); }
SHARDRAND_DEVICE_FN float fast_log1p(float x) { return __logf(1.0F + x); }
SHARDRAND_DEVICE_FN float fast_exp(float x) { return __expf(x); }
SHARDRAND_DEVICE_FN float fast_tan(float x) { return __tanf(x); }

SHARDRAND_DEVICE_FN float nvidia_log2(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
SHARDRAND_DEVICE_FN float nvidia_rsqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
SHARDRAND_DEVICE_FN float radius(float u) {
  return short_sqrt<nvidia_rsqrt>(-2.0F * scalar::log(u));
}
#else
inline constexpr Vendor vendor = Vendor::amd;

SHARDRAND_DEVICE_FN float fast_log(float x) { return ::logf(x); }
SHARDRAND_DEVICE_FN float fast_log1p(float x) { return ::log1pf(x); }
SHARDRAND_DEVICE_FN float fast_exp(float x) { return ::expf(x); }
SHARDRAND_DEVICE_FN float fast_tan(float x) { return ::tanf(x); }
SHARDRAND_DEVICE_FN float radius(float u) { return ::sqrtf(-2.0F * ::logf(u)); }

// One v_fma_mixlo_f16, which rounds once, widened again without loss. The fences stop the compiler
// from sharing the fma with other code, or packing two of them: either would part it from the cast.
SHARDRAND_DEVICE_FN float fma_to_float16(float x, float scale, float shift) {
  asm("" : "+v"(x));
  auto narrow = static_cast<_Float16>(::fmaf(x, scale, shift));
  asm("" : "+v"(narrow));
  return narrow;
}
#endif

SHARDRAND_DEVICE_FN float intrinsic_log(float x) { return __logf(x); }
SHARDRAND_DEVICE_FN double fast_log(double x) { return ::log(x); }
SHARDRAND_DEVICE_FN double fast_log1p(double x) { return ::log1p(x); }
SHARDRAND_DEVICE_FN double fast_exp(double x) { return ::exp(x); }
SHARDRAND_DEVICE_FN double fast_tan(double x) { return ::tan(x); }

SHARDRAND_DEVICE_FN Pair<float> direction(float angle) {
  Pair<float> both;
  __sincosf(angle, &both.first, &both.second);
  return both;
}

SHARDRAND_DEVICE_FN Pair<float> box_muller(float u, float angle) {
  const Pair<float> unit = direction(angle);
  const float length = radius(u);
  return {unit.first * length, unit.second * length};
}

SHARDRAND_DEVICE_FN Pair<double> box_muller(double u, double half_turns) {
  Pair<double> unit;
  ::sincospi(half_turns, &unit.first, &unit.second);
  const double length = ::sqrt(-2.0 * ::log(u));
  return {unit.first * length, unit.second * length};
}

SHARDRAND_DEVICE_FN bool serves(Arithmetic arithmetic) {
  return arithmetic.vendor == vendor && arithmetic.math == Math::gpu;
}

#undef SHARDRAND_DEVICE_FN

}  // namespace hardware
