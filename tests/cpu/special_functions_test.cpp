// NVIDIA's special functions against exhaustive captures of the hardware, as plain code and on
// every SIMD target.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "cpu/simd/kernels.hpp"
#include "cpu/simd/on_target.hpp"
#include "helpers.hpp"

#ifndef SHARDRAND_SPECIAL_FUNCTIONS
#define SHARDRAND_SPECIAL_FUNCTIONS
enum class Function : std::uint8_t { log2, exp2, reciprocal, sqrt, rsqrt, wide_reciprocal };
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "special_functions_test.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shardrand::detail::HWY_NAMESPACE {
namespace {

#include "cpu/simd/target_lanes.inl"

#include "cpu/simd/rough_normals.inl"

// The plain target's lanes are those of the headers.
void apply(Function function, std::uint32_t* words, std::size_t count) {
  for (; count > 0; count -= lane_count, words += lane_count) {
    const U32 x = load(words);
    switch (function) {
      case Function::log2: store(to_bits(nvidia_log2(from_bits(x))), words); break;
      case Function::exp2: store(to_bits(nvidia_exp2(to_float(x) * 0x1p-23F)), words); break;
      case Function::reciprocal: store(to_bits(nvidia_reciprocal(from_bits(x))), words); break;
      case Function::sqrt: store(to_bits(nvidia_sqrt(from_bits(x))), words); break;
      case Function::rsqrt: store(to_bits(nvidia_rsqrt(from_bits(x))), words); break;
      case Function::wide_reciprocal:
        store(high_words(to_bits(nvidia_reciprocal(from_bits(widen(x) << 32)))), words);
    }
  }
}

/// Gives the largest errors of the rough radius and of the rough normal, as shares of their bounds.
///
/// The exact functions read a word as a float, and the rough direction reads its top 25 bits. So
/// the two ends of each step between those stand for all the words within it.
void measure_roughness(Arithmetic arithmetic, float* errors) {
  const auto size_of = [](const F32& x) HWY_ATTR { return from_bits(to_bits(x) & ~sign_bit); };
  std::uint32_t ramp[lane_count];
  std::iota(ramp, ramp + lane_count, 0);
  F32 worst[2] = {0.0F, 0.0F};
  for (std::uint64_t first = 0, step = 1; first >> 32 == 0; first += lane_count * step) {
    if (first >> 24 == step && step < 128) step *= 2;
    for (std::uint32_t end = 0; end < step; end += end + 1 < step ? low_half(step - 1) : 1) {
      const U32 word = load(ramp) * low_half(step) + (low_half(first) + end);
      const F32 length = radius<float>(unit_uniform<float>(arithmetic.vendor, &word));
      const F32 gap = size_of(sqrt(rough_squared_radius(arithmetic.vendor, word)) - length);
      worst[0] = maximum(worst[0], gap / maximum(length, F32{0x1p-100F}));

      const Pair<F32> exact = normal_direction(arithmetic, normal_angle(arithmetic.vendor, word));
      const RoughDirection rough = rough_direction(word);
      const auto error = [&](const F32& nearby, const F32& side) HWY_ATTR {
        const F32 distance = size_of(from_bits(to_bits(nearby) ^ rough.sign) - side);
        return fma(size_of(side), relative_slack, distance);
      };
      worst[1] = maximum(worst[1], maximum(error(rough.nearby.first, exact.first),
                                           error(rough.nearby.second, exact.second)));
    }
  }
  for (int i = 0; i < 2; ++i) {
    float lanes[lane_count];
    store(worst[i], lanes);
    errors[i] = *std::max_element(lanes, lanes + lane_count);
  }
  errors[0] /= rough_radius_error;
  errors[1] /= rough_normal_error;
}

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shardrand::detail {
namespace {

HWY_EXPORT(apply);
HWY_EXPORT(measure_roughness);

// Every target does the same arithmetic, so the fastest one stands for them all.
TEST(RoughNormals, KeepTheirBoundsForEveryWord) {
  for (const Arithmetic arithmetic : {Arithmetic{Vendor::nvidia, Math::gpu, false},
                                      {Vendor::nvidia, Math::portable, false},
                                      {Vendor::amd, Math::gpu, false}}) {
    float shares[2] = {};
    HWY_DYNAMIC_DISPATCH(measure_roughness)(arithmetic, shares);
    EXPECT_LT(shares[0], 1);
    EXPECT_LT(shares[1], 1);
  }
}

void expect_capture(Function function, std::uint32_t first, std::size_t count, const char* hash) {
  std::vector<std::uint32_t> words(count);
  for (const std::int64_t target : runnable_targets()) {
    const OnTarget chosen(target);
    std::iota(words.begin(), words.end(), first);
    HWY_DYNAMIC_DISPATCH(apply)(function, words.data(), count);
    EXPECT_EQ(sha256(words), hash) << hwy::TargetName(target);
  }
}

// These four hashes were published at github.com/compute-verification/verity.
TEST(NvidiaFunctions, Log2OfAnRtxPro6000) {
  expect_capture(Function::log2, 0x3F800000, 1 << 23,
                 "7fd9be9a924e40a0ee18ba20e7f5158135112947597c8dd86131d3d4d8f9dbfa");
}
TEST(NvidiaFunctions, Exp2OfAnRtx4090) {
  expect_capture(Function::exp2, 0, 1 << 23,
                 "b2a42c4a626469c986e33e43f16f41bde9d84de94347cd9ceaa1bd68d36bcdf0");
}
TEST(NvidiaFunctions, ReciprocalOfAnRtx4090) {
  expect_capture(Function::reciprocal, 0x3F800000, 1 << 23,
                 "c408381446132e07fa5581e930dc33fb790bea7ec4276ef3621e322df2492a55");
}
TEST(NvidiaFunctions, SqrtOfAnRtx4090) {
  expect_capture(Function::sqrt, 0x3F800000, 1 << 24,
                 "4e017678de306e0be8bed66193c2ebf09e9c60a9600cad56cd05bb7b6c3f266f");
}

// Of the words whose compressed file has the hash published at github.com/edmcman/nvdisasm-re
// (research/mufu/reciprocal).
TEST(NvidiaFunctions, WideReciprocalOfAnRtx4070) {
  expect_capture(Function::wide_reciprocal, 0x3FF00000, 1 << 20,
                 "4b54abfb3f30c97d2f8f049d5ae9a65019f5d8406fa67c7264ce9c4ea601fad2");
}

// This hash has the same source.
TEST(NvidiaFunctions, ReciprocalRootOfAnRtx4070) {
  expect_capture(Function::rsqrt, 0x3F800000, 1 << 24,
                 "218fc04d271773269367dedf4cff9ff719081b1218c3d67d248d8d6126040246");
}

}  // namespace
}  // namespace shardrand::detail
#endif
