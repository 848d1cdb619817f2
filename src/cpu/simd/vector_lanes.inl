// SIMD lanes for one Highway target: the operations of values/scalar.hpp, on several vectors at
// once so that their latencies overlap.

namespace hn = hwy::HWY_NAMESPACE;

#define SHARDRAND_X86 (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4)

#ifndef SHARDRAND_VECTORS_OF_WORDS
#define SHARDRAND_VECTORS_OF_WORDS 4
#endif
inline constexpr std::size_t vectors_of_words = SHARDRAND_VECTORS_OF_WORDS;

template <class T>
using Full = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Full<T>>;
template <class T>
inline constexpr std::size_t per_vector = hn::MaxLanes(Full<T>{});

/// How many values any Lanes<T> holds.
inline constexpr std::uint32_t lane_count = vectors_of_words * per_vector<std::uint32_t>;

template <class T>
inline constexpr std::size_t part_count = lane_count / per_vector<T>;

#define SHARDRAND_FOR_PARTS(T) \
  _Pragma("GCC unroll 8") for (std::size_t i = 0; i < part_count<T>; ++i)

// Returns a `Result` whose i-th part is the given expression.
#define SHARDRAND_RETURN_PARTS(Result, T, ...)          \
  Result result;                                        \
  SHARDRAND_FOR_PARTS(T) result.parts[i] = __VA_ARGS__; \
  return result

template <class T>
struct Mask {
  hn::Mask<Full<T>> parts[part_count<T>];

  SHARDRAND_LANE_FN Mask() {}  // the implicit one would not be compiled for this target
};

template <class T>
struct Lanes {
  Vector<T> parts[part_count<T>];

  SHARDRAND_LANE_FN Lanes() {}
  SHARDRAND_LANE_FN Lanes(T value) {  // NOLINT(google-explicit-constructor)
    SHARDRAND_FOR_PARTS(T) parts[i] = hn::Set(Full<T>{}, value);
  }

#define SHARDRAND_OPERATOR(Result, op, Function)                                \
  friend SHARDRAND_LANE_FN Result operator op(const Lanes& a, const Lanes& b) { \
    SHARDRAND_RETURN_PARTS(Result, T, hn::Function(a.parts[i], b.parts[i]));    \
  }
  SHARDRAND_OPERATOR(Lanes, +, Add)
  SHARDRAND_OPERATOR(Lanes, -, Sub)
  SHARDRAND_OPERATOR(Lanes, *, Mul)
  SHARDRAND_OPERATOR(Lanes, /, Div)
  SHARDRAND_OPERATOR(Lanes, &, And)
  SHARDRAND_OPERATOR(Lanes, |, Or)
  SHARDRAND_OPERATOR(Lanes, ^, Xor)
  SHARDRAND_OPERATOR(Mask<T>, ==, Eq)
  SHARDRAND_OPERATOR(Mask<T>, <, Lt)
  SHARDRAND_OPERATOR(Mask<T>, <=, Le)
#undef SHARDRAND_OPERATOR

  SHARDRAND_LANE_FN Lanes operator-() const { SHARDRAND_RETURN_PARTS(Lanes, T, hn::Neg(parts[i])); }
  SHARDRAND_LANE_FN Lanes operator<<(int by) const {
    SHARDRAND_RETURN_PARTS(Lanes, T, hn::ShiftLeftSame(parts[i], by));
  }
  SHARDRAND_LANE_FN Lanes operator>>(int by) const {
    SHARDRAND_RETURN_PARTS(Lanes, T, hn::ShiftRightSame(parts[i], by));
  }
};

using U16 = Lanes<std::uint16_t>;
using U32 = Lanes<std::uint32_t>;
using U64 = Lanes<std::uint64_t>;
using F32 = Lanes<float>;
using F64 = Lanes<double>;

template <class To, class V>
SHARDRAND_LANE_FN Vector<To> as(V vector) {
  return hn::BitCast(Full<To>{}, vector);
}

template <class T>
SHARDRAND_LANE_FN Lanes<T> load(const T* from) {
  SHARDRAND_RETURN_PARTS(Lanes<T>, T, hn::LoadU(Full<T>{}, from + i * per_vector<T>));
}
template <class T>
SHARDRAND_LANE_FN void store(const Lanes<T>& x, T* to) {
  SHARDRAND_FOR_PARTS(T) hn::StoreU(x.parts[i], Full<T>{}, to + i * per_vector<T>);
}

template <class T>
SHARDRAND_LANE_FN void store(const Lanes<T>& x, T* to, Stores stores) {
  if (stores == Stores::cached) return store(x, to);
  SHARDRAND_FOR_PARTS(T) hn::Stream(x.parts[i], Full<T>{}, to + i * per_vector<T>);
}

template <class T>
SHARDRAND_LANE_FN Lanes<T> select(const Mask<T>& mask, const Lanes<T>& yes, const Lanes<T>& no) {
  SHARDRAND_RETURN_PARTS(Lanes<T>, T, hn::IfThenElse(mask.parts[i], yes.parts[i], no.parts[i]));
}
SHARDRAND_LANE_FN F32 zero_unless(const Mask<float>& mask, const F32& x) {
  SHARDRAND_RETURN_PARTS(F32, float, hn::IfThenElseZero(mask.parts[i], x.parts[i]));
}
template <class T>
SHARDRAND_LANE_FN Mask<T> both(const Mask<T>& a, const Mask<T>& b) {
  SHARDRAND_RETURN_PARTS(Mask<T>, T, hn::And(a.parts[i], b.parts[i]));
}
template <class T>
SHARDRAND_LANE_FN Lanes<T> minimum(const Lanes<T>& a, const Lanes<T>& b) {
  SHARDRAND_RETURN_PARTS(Lanes<T>, T, hn::Min(a.parts[i], b.parts[i]));
}
template <class T>
SHARDRAND_LANE_FN Lanes<T> maximum(const Lanes<T>& a, const Lanes<T>& b) {
  SHARDRAND_RETURN_PARTS(Lanes<T>, T, hn::Max(a.parts[i], b.parts[i]));
}
template <class T>
SHARDRAND_LANE_FN Lanes<T> ceil(const Lanes<T>& x) {
  SHARDRAND_RETURN_PARTS(Lanes<T>, T, hn::Ceil(x.parts[i]));
}
template <class T>
SHARDRAND_LANE_FN Lanes<T> sqrt(const Lanes<T>& x) {
  SHARDRAND_RETURN_PARTS(Lanes<T>, T, hn::Sqrt(x.parts[i]));
}

template <class T>
SHARDRAND_LANE_FN Lanes<BitsOf<T>> to_bits(const Lanes<T>& x) {
  SHARDRAND_RETURN_PARTS(Lanes<BitsOf<T>>, T, as<BitsOf<T>>(x.parts[i]));
}
SHARDRAND_LANE_FN F32 from_bits(const U32& x) {
  SHARDRAND_RETURN_PARTS(F32, float, as<float>(x.parts[i]));
}
SHARDRAND_LANE_FN F64 from_bits(const U64& x) {
  SHARDRAND_RETURN_PARTS(F64, double, as<double>(x.parts[i]));
}

#if HWY_NATIVE_FMA
template <class T>
SHARDRAND_LANE_FN Lanes<T> fused(const Lanes<T>& a, const Lanes<T>& b, const Lanes<T>& c) {
  SHARDRAND_RETURN_PARTS(Lanes<T>, T, hn::MulAdd(a.parts[i], b.parts[i], c.parts[i]));
}
#else
// Highway's MulAdd rounds twice here.
template <class T>
HWY_NOINLINE Lanes<T> fused(const Lanes<T>& a, const Lanes<T>& b, const Lanes<T>& c) {
  T x[lane_count];
  T y[lane_count];
  T z[lane_count];
  store(a, x);
  store(b, y);
  store(c, z);
  for (std::size_t i = 0; i < lane_count; ++i) z[i] = scalar::fma(x[i], y[i], z[i]);
  return load(z);
}
#endif
SHARDRAND_LANE_FN F32 fma(const F32& a, const F32& b, const F32& c) { return fused(a, b, c); }
SHARDRAND_LANE_FN F64 fma(const F64& a, const F64& b, const F64& c) { return fused(a, b, c); }
SHARDRAND_LANE_FN F32 add_exact_product(const F32& a, const F32& b, const F32& c) {
  SHARDRAND_RETURN_PARTS(F32, float, hn::MulAdd(a.parts[i], b.parts[i], c.parts[i]));
}

SHARDRAND_LANE_FN F32 to_float(const U32& x) {
  SHARDRAND_RETURN_PARTS(F32, float, hn::ConvertTo(Full<float>{}, x.parts[i]));
}
SHARDRAND_LANE_FN F32 signed_to_float(const U32& x) {
  SHARDRAND_RETURN_PARTS(F32, float, hn::ConvertTo(Full<float>{}, as<std::int32_t>(x.parts[i])));
}
SHARDRAND_LANE_FN U64 widen(const U32& x) {
  const hn::Half<Full<std::uint32_t>> half;
  SHARDRAND_RETURN_PARTS(
      U64, std::uint64_t,
      hn::PromoteTo(Full<std::uint64_t>{}, i % 2 == 0 ? hn::LowerHalf(half, x.parts[i / 2])
                                                      : hn::UpperHalf(half, x.parts[i / 2])));
}
SHARDRAND_LANE_FN U64 join_words(const U32& high, const U32& low) {
  // Interleaving works within 128 bits, so each of those first gets its share of both halves.
  const Full<std::uint32_t> d;
  const auto lane = hn::Iota(d, 0);
  const auto source =
      hn::Add(hn::Add(hn::ShiftLeft<1>(hn::ShiftRight<2>(lane)), hn::And(lane, hn::Set(d, 1))),
              hn::Mul(hn::And(lane, hn::Set(d, 2)), hn::Set(d, per_vector<std::uint32_t> / 4)));
  const auto spread = [&](auto words) HWY_ATTR {
    if constexpr (sizeof words == 16) return words;
    return hn::TableLookupLanes(words, hn::IndicesFromVec(d, source));
  };
  SHARDRAND_RETURN_PARTS(
      U64, std::uint64_t,
      as<std::uint64_t>(
          i % 2 == 0
              ? hn::InterleaveLower(d, spread(low.parts[i / 2]), spread(high.parts[i / 2]))
              : hn::InterleaveUpper(d, spread(low.parts[i / 2]), spread(high.parts[i / 2]))));
}
SHARDRAND_LANE_FN U32 high_words(const U64& x) {
  SHARDRAND_RETURN_PARTS(U32, std::uint32_t,
                         hn::ConcatOdd(Full<std::uint32_t>{}, as<std::uint32_t>(x.parts[2 * i + 1]),
                                       as<std::uint32_t>(x.parts[2 * i])));
}
SHARDRAND_LANE_FN F64 to_double(const U32& x) {
#if HWY_TARGET == HWY_AVX3
  const hn::Half<Full<std::uint32_t>> half;
  SHARDRAND_RETURN_PARTS(
      F64, double,
      Vector<double>{_mm512_cvtepu32_pd(i % 2 == 0 ? hn::LowerHalf(half, x.parts[i / 2]).raw
                                                   : hn::UpperHalf(half, x.parts[i / 2]).raw)});
#else
  return from_bits(widen(x) | 0x4330000000000000U) - 0x1p52;
#endif
}
SHARDRAND_LANE_FN U32 truncate(const F32& x) {
  // On x86, ConvertTo spends four more instructions on overflow, which cannot happen here.
#if HWY_TARGET == HWY_AVX3
  SHARDRAND_RETURN_PARTS(U32, float, Vector<std::uint32_t>{_mm512_cvttps_epi32(x.parts[i].raw)});
#elif HWY_TARGET == HWY_AVX2
  SHARDRAND_RETURN_PARTS(U32, float, Vector<std::uint32_t>{_mm256_cvttps_epi32(x.parts[i].raw)});
#else
  SHARDRAND_RETURN_PARTS(U32, float,
                         as<std::uint32_t>(hn::ConvertTo(Full<std::int32_t>{}, x.parts[i])));
#endif
}

SHARDRAND_LANE_FN U32 spread_top_bit(const U32& x) {
  SHARDRAND_RETURN_PARTS(U32, std::uint32_t,
                         as<std::uint32_t>(hn::ShiftRight<31>(as<std::int32_t>(x.parts[i]))));
}
SHARDRAND_LANE_FN U64 multiply_low_halves(const U64& a, const U64& b) {
  SHARDRAND_RETURN_PARTS(U64, std::uint64_t,
                         hn::MulEven(as<std::uint32_t>(a.parts[i]), as<std::uint32_t>(b.parts[i])));
}
template <class T>
SHARDRAND_LANE_FN Lanes<T> multiply_high_16(const Lanes<T>& a, const Lanes<T>& b) {
  SHARDRAND_RETURN_PARTS(
      Lanes<T>, T,
      as<T>(hn::MulHigh(as<std::uint16_t>(a.parts[i]), as<std::uint16_t>(b.parts[i]))));
}

SHARDRAND_LANE_FN U16 high_halves(const U32& x) {
  SHARDRAND_RETURN_PARTS(U16, std::uint16_t,
                         hn::ConcatOdd(Full<std::uint16_t>{}, as<std::uint16_t>(x.parts[2 * i + 1]),
                                       as<std::uint16_t>(x.parts[2 * i])));
}

using PackedHalf = std::uint16_t;
SHARDRAND_LANE_FN U16 pack_halves(const U32& x) {
  SHARDRAND_RETURN_PARTS(
      U16, std::uint16_t,
      as<std::uint16_t>(hn::Or(x.parts[2 * i], hn::ShiftLeft<16>(x.parts[2 * i + 1]))));
}
SHARDRAND_LANE_FN U32 unpack_halves(const U16& x) {
  const auto low_bits = hn::Set(Full<std::uint32_t>{}, 0xFFFF);
  SHARDRAND_RETURN_PARTS(U32, std::uint32_t,
                         i % 2 == 0 ? hn::And(as<std::uint32_t>(x.parts[i / 2]), low_bits)
                                    : hn::ShiftRight<16>(as<std::uint32_t>(x.parts[i / 2])));
}

#include "cpu/simd/vector_rows.inl"

#undef SHARDRAND_RETURN_PARTS
