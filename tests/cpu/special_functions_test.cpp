// NVIDIA's special functions against exhaustive captures of the hardware, as plain code and on
// every SIMD target.
#include <cstdint>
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

}  // namespace
}  // namespace shardrand::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <numeric>

namespace shardrand::detail {
namespace {

HWY_EXPORT(apply);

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
