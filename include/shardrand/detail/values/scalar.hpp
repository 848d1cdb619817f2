#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "shardrand/detail/base/fused.hpp"
#include "shardrand/detail/base/integer.hpp"
#include "shardrand/detail/base/type_list.hpp"
#include "shardrand/detail/values/lanes.hpp"
#include "shardrand/detail/values/nvidia_tables.hpp"
#include "shardrand/detail/values/sine_table.hpp"
#include "shardrand/philox.hpp"

// One-value lanes, for the header-only path and for GPU threads. See lanes.hpp.
#define SHARDRAND_LANE_FN SHARDRAND_HOST_DEVICE inline

namespace shardrand::detail::scalar {

template <class T>
using Lanes = T;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using F32 = float;
using F64 = double;

template <class T>
SHARDRAND_LANE_FN T select(bool mask, T yes, T no) {
  return mask ? yes : no;
}
SHARDRAND_LANE_FN F32 zero_unless(bool mask, F32 x) { return mask ? x : 0; }
SHARDRAND_LANE_FN bool both(bool a, bool b) { return a && b; }
using Flags = bool;
SHARDRAND_LANE_FN bool any(bool flags) { return flags; }
template <class Engine>
SHARDRAND_LANE_FN U32 next_word(Engine& engine, bool is_wanted) {
  return is_wanted ? engine() : 0;
}
/// For an engine that stands at the start of a block.
template <class Engine>
SHARDRAND_LANE_FN void next_block(Engine& engine, U32 (&words)[4]) {
  const Block block = engine.next_block();
  SHARDRAND_UNROLL
  for (unsigned word = 0; word < 4; ++word) words[word] = block[word];
}
using detail::maximum;
using detail::minimum;

SHARDRAND_LANE_FN U32 to_bits(F32 x) { return bit_cast<U32>(x); }
SHARDRAND_LANE_FN U64 to_bits(F64 x) { return bit_cast<U64>(x); }
SHARDRAND_LANE_FN F32 from_bits(U32 x) { return bit_cast<F32>(x); }
SHARDRAND_LANE_FN F64 from_bits(U64 x) { return bit_cast<F64>(x); }

SHARDRAND_LANE_FN F32 to_float(U32 x) { return static_cast<F32>(x); }
SHARDRAND_LANE_FN F32 signed_to_float(U32 x) {
  return static_cast<F32>(static_cast<std::int32_t>(x));
}
SHARDRAND_LANE_FN F64 to_double(U32 x) { return x; }
template <class To, class From>
SHARDRAND_LANE_FN To real_cast(From x) {
  return static_cast<To>(x);
}
SHARDRAND_LANE_FN U64 widen(U32 x) { return x; }
SHARDRAND_LANE_FN U32 high_words(U64 x) { return high_half(x); }
/// For 0 <= x < 2^31.
SHARDRAND_LANE_FN U32 truncate(F32 x) { return static_cast<U32>(static_cast<std::int32_t>(x)); }

/// All ones where the top bit is set, else zero.
SHARDRAND_LANE_FN U32 spread_top_bit(U32 x) { return 0 - (x >> 31); }
SHARDRAND_LANE_FN U64 multiply_low_halves(U64 a, U64 b) { return U64{low_half(a)} * low_half(b); }
/// Treats each word as two 16-bit numbers, and keeps the upper halves of their two products.
SHARDRAND_LANE_FN U32 multiply_high_16(U32 a, U32 b) {
  return ((a >> 16) * (b >> 16) & 0xFFFF0000) | (a & 0xFFFF) * (b & 0xFFFF) >> 16;
}
/// SIMD lanes hold twice as many numbers of 16 bits, in an order of their own.
using PackedHalf = std::uint32_t;
SHARDRAND_LANE_FN U32 pack_halves(U32 x) { return x; }
SHARDRAND_LANE_FN U32 unpack_halves(U32 x) { return x; }

SHARDRAND_LANE_FN F32 fma(F32 a, F32 b, F32 c) { return fused(a, b, c); }
SHARDRAND_LANE_FN F64 fma(F64 a, F64 b, F64 c) { return fused(a, b, c); }
/// `fma` where a * b needs no rounding, and so no call to the C library on a CPU that cannot fuse.
SHARDRAND_LANE_FN F32 add_exact_product(F32 a, F32 b, F32 c) { return a * b + c; }
SHARDRAND_LANE_FN F32 ceil(F32 x) { return ::ceilf(x); }
SHARDRAND_LANE_FN F64 ceil(F64 x) { return ::ceil(x); }
SHARDRAND_LANE_FN F64 sqrt(F64 x) { return ::sqrt(x); }
SHARDRAND_LANE_FN F32 sqrt(F32 x) {
#ifdef __CUDA_ARCH__
  return __fsqrt_rn(x);  // whatever -prec-sqrt says
#else
  return ::sqrtf(x);
#endif
}

/// `sqrt` by the steps that nvcc takes for ordinary arguments, without its branch to the rare ones.
/// A radius has only -0 among those, and the floor under the estimate carries that through.
template <F32 (*ReciprocalRoot)(F32)>
SHARDRAND_LANE_FN F32 short_sqrt(F32 x) {
  const F32 estimate = ReciprocalRoot(::fmaxf(x, 0x1p-100F));
  const F32 root = x * estimate;
  return fma(fma(-root, root, x), 0.5F * estimate, root);
}

template <class Unit>
SHARDRAND_LANE_FN Row<U32> row_of(U32 segment) {
  static constexpr auto table = Unit::table();
  return table.rows[segment];
}

/// Rows `segment` and `63 - segment`.
SHARDRAND_LANE_FN Pair<Row<U32>> mirrored_sine_rows(U32 segment) {
  static constexpr SineTable table = sine_table();
  return {table.rows[segment], table.rows[sine_segments - 1 - segment]};
}

#include "shardrand/detail/values/math.inl"
#include "shardrand/detail/values/nvidia_interpolator.inl"
#include "shardrand/detail/values/nvidia_sine.inl"

#include "shardrand/detail/values/nvidia_functions.inl"

#ifdef SHARDRAND_DEVICE_PASS
#include "shardrand/detail/values/hardware.inl"
#endif

#include "shardrand/detail/values/variates.inl"

#include "shardrand/detail/values/samplers.inl"

#include "shardrand/detail/values/cuda_math.inl"

#include "shardrand/detail/values/binomial.inl"
#include "shardrand/detail/values/gamma.inl"
#include "shardrand/detail/values/poisson.inl"

}  // namespace shardrand::detail::scalar

#undef SHARDRAND_LANE_FN
