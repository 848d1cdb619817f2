#pragma once

#include <cstdint>

#include "gpu/grid.hpp"
#include "gpu/radius_bracket.hpp"
#include "instruments/gpu/arguments.hpp"
#include "shardrand/detail/values/scalar.hpp"

// The functions of NVIDIA's GPUs that we model, for `verify` to compare with the hardware. Each has
// a name, a count of inputs, the input with each number, the model, and the hardware's own call.
namespace shardrand::detail::gpu {

#ifdef __CUDA_ARCH__
#define SHARDRAND_HARDWARE(call) \
  __device__ static float hardware(float x) { return call; }
#else
#define SHARDRAND_HARDWARE(call)
#endif

/// A sampler first rounds its word to a float, so one word for each such float stands for them all.
struct OfWords {
  static constexpr std::uint32_t exact = 1U << 24;
  static constexpr std::uint32_t inputs = exact + 8 * (exact / 2) + 1;

  SHARDRAND_HOST_DEVICE static std::uint32_t word(std::uint32_t number) {
    if (number < exact) return number;
    const float rounded = scalar::from_bits(scalar::to_bits(0x1p24F) + (number - exact));
    return rounded < 0x1p32F ? static_cast<std::uint32_t>(rounded) : UINT32_MAX;
  }
};

struct OfUniforms : OfWords {
  SHARDRAND_HOST_DEVICE static float input(std::uint32_t number) {
    const std::uint32_t words[] = {word(number)};
    return scalar::unit_uniform<float>(Vendor::nvidia, words);
  }
};

struct OfAngles : OfWords {
  SHARDRAND_HOST_DEVICE static float input(std::uint32_t number) {
    return scalar::normal_angle(Vendor::nvidia, word(number));
  }
};

struct Sine : OfAngles {
  static constexpr const char* name = "sine";
  SHARDRAND_HOST_DEVICE static float model(float x) {
    return scalar::nvidia_sincos(scalar::nvidia_phase(x)).first;
  }
  SHARDRAND_HARDWARE(__sinf(x))
};

struct Cosine : OfAngles {
  static constexpr const char* name = "cosine";
  SHARDRAND_HOST_DEVICE static float model(float x) {
    return scalar::nvidia_sincos(scalar::nvidia_phase(x)).second;
  }
  SHARDRAND_HARDWARE(__cosf(x))
};

struct Logarithm : OfUniforms {
  static constexpr const char* name = "logarithm";
  SHARDRAND_HOST_DEVICE static float model(float x) { return scalar::log(x); }
  SHARDRAND_HARDWARE(::logf(x))
};

/// As cuRAND writes it.
struct Radius : OfUniforms {
  static constexpr const char* name = "radius";
  SHARDRAND_HOST_DEVICE static float model(float x) { return scalar::radius<float>(x); }
  SHARDRAND_HARDWARE(::sqrtf(-2.0F * ::logf(x)))
};

/// As our kernels shorten it.
struct ShortRadius : Radius {
  static constexpr const char* name = "short-radius";
  SHARDRAND_HARDWARE(scalar::hardware::radius(x))
};

/// It is not a number where the bracket of 16-bit normals misses it.
struct BracketedRadius : Radius {
  static constexpr const char* name = "bracketed-radius";
  SHARDRAND_HARDWARE(RadiusBracket::of(x).holds(model(x)) ? model(x) : ::nanf(""))
};

struct FastLogarithm : OfUniforms {
  static constexpr const char* name = "fast-logarithm";
  SHARDRAND_HOST_DEVICE static float model(float x) { return scalar::nvidia_log(x); }
  SHARDRAND_HARDWARE(__logf(x))
};

/// Every float whose magnitude is up to 128, beyond which there is only 0 and infinity.
struct FastExponential {
  static constexpr const char* name = "fast-exponential";
  static constexpr std::uint32_t inputs = 2 * 0x43000001U;
  SHARDRAND_HOST_DEVICE static float input(std::uint32_t number) {
    return scalar::from_bits(number >> 1 | number << 31);
  }
  SHARDRAND_HOST_DEVICE static float model(float x) { return scalar::nvidia_exp(x); }
  SHARDRAND_HARDWARE(__expf(x))
};

struct FastTangent : OfUniforms {
  static constexpr const char* name = "fast-tangent";
  SHARDRAND_HOST_DEVICE static float input(std::uint32_t number) {
    return scalar::cauchy_angle<float>(OfUniforms::input(number));
  }
  SHARDRAND_HOST_DEVICE static float model(float x) { return scalar::nvidia_tan(x); }
  SHARDRAND_HARDWARE(__tanf(x))
};

/// Every float from 2^-24 up to 64, which covers the squares of Triton's radius.
struct OfSquares {
  static constexpr std::uint32_t inputs = 30U << 23;
  SHARDRAND_HOST_DEVICE static float input(std::uint32_t number) {
    return scalar::from_bits(scalar::to_bits(0x1p-24F) + number);
  }
};

struct FastRoot : OfSquares {
  static constexpr const char* name = "fast-root";
  SHARDRAND_HOST_DEVICE static float model(float x) { return scalar::nvidia_sqrt(x); }
#ifdef __CUDA_ARCH__
  __device__ static float hardware(float x) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
#endif
};

struct ReciprocalRoot : OfSquares {
  static constexpr const char* name = "reciprocal-root";
  SHARDRAND_HOST_DEVICE static float model(float x) { return scalar::nvidia_rsqrt(x); }
  SHARDRAND_HARDWARE(::rsqrtf(x))
};

/// It reads and writes 20 bits of fraction, so floats hold all of its arguments and results.
struct WideReciprocal {
  static constexpr const char* name = "wide-reciprocal";
  static constexpr std::uint32_t inputs = 2 * (64U << 20);
  SHARDRAND_HOST_DEVICE static float input(std::uint32_t number) {
    return scalar::from_bits((scalar::to_bits(0x1p-62F) + (number >> 1 << 3)) | number << 31);
  }
  SHARDRAND_HOST_DEVICE static float model(float x) {
    return static_cast<float>(scalar::nvidia_reciprocal(double{x}));
  }
#ifdef __CUDA_ARCH__
  __device__ static float hardware(double x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return static_cast<float>(x);
  }
#endif
};

#undef SHARDRAND_HARDWARE

using SpecialFunctions =
    TypeList<Sine, Cosine, Logarithm, Radius, ShortRadius, BracketedRadius, FastLogarithm,
             FastExponential, FastTangent, FastRoot, ReciprocalRoot, WideReciprocal>;

/// Each thread reports on its own share of the inputs. `Unit` calls the hardware.
template <class Function, class Unit>
struct ComparisonKernel {
  Disagreement* reports;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    const std::uint32_t own = thread.thread_block * thread_block_size + thread.member;
    Disagreement found{};
    for (Index next = own; next < Function::inputs;
         next += Index{thread.thread_blocks} * thread_block_size) {
      const auto number = static_cast<std::uint32_t>(next);
      const float input = Function::input(number);
      const float hardware = Unit::template evaluate<Function>(input);
      const float model = Function::model(input);
      if (scalar::to_bits(hardware) == scalar::to_bits(model)) continue;
      if (found.count++ == 0) found = {1, number, hardware, model};
    }
    reports[own] = found;
  }
};

}  // namespace shardrand::detail::gpu
