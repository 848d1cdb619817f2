// What lets SIMD lanes of different types meet in one function.

template <class To, class From>
SHARDRAND_LANE_FN Lanes<To> real_cast(const Lanes<From>& x) {
  const hn::Half<Full<float>> half;
  Lanes<To> result;
  SHARDRAND_FOR_PARTS(To) {
    if constexpr (sizeof(To) > sizeof(From)) {
      result.parts[i] = hn::PromoteTo(Full<To>{}, i % 2 == 0 ? hn::LowerHalf(half, x.parts[i / 2])
                                                             : hn::UpperHalf(half, x.parts[i / 2]));
    } else if constexpr (sizeof(To) < sizeof(From)) {
      result.parts[i] = hn::Combine(Full<To>{}, hn::DemoteTo(half, x.parts[2 * i + 1]),
                                    hn::DemoteTo(half, x.parts[2 * i]));
    } else {
      result.parts[i] = x.parts[i];
    }
  }
  return result;
}

/// A `bool` for each lane, whatever types were compared.
struct Flags {
  U32 words;  // all ones, or zero

  SHARDRAND_LANE_FN explicit Flags(const U32& ones_or_zero) : words(ones_or_zero) {}
  template <class T>
  SHARDRAND_LANE_FN Flags(const Mask<T>& mask) {  // NOLINT(google-explicit-constructor)
    Lanes<BitsOf<T>> spread;
    SHARDRAND_FOR_PARTS(T)
      spread.parts[i] = as<BitsOf<T>>(hn::VecFromMask(Full<T>{}, mask.parts[i]));
    if constexpr (sizeof(T) == 8) {
      words = high_words(spread);
    } else {
      words = spread;
    }
  }
};

SHARDRAND_LANE_FN Flags operator&&(const Flags& a, const Flags& b) {
  return Flags(a.words & b.words);
}
SHARDRAND_LANE_FN Flags operator||(const Flags& a, const Flags& b) {
  return Flags(a.words | b.words);
}
SHARDRAND_LANE_FN Flags operator!(const Flags& flags) { return Flags(flags.words ^ ~0U); }

SHARDRAND_LANE_FN bool any(const Flags& flags) {
  const Full<std::uint32_t> d;
  auto some = hn::Zero(d);
  SHARDRAND_FOR_PARTS(std::uint32_t) some = hn::Or(some, flags.words.parts[i]);
  return !hn::AllFalse(d, hn::MaskFromVec(some));
}

template <class T>
SHARDRAND_LANE_FN Lanes<T> select(const Flags& flags, const Lanes<T>& yes, const Lanes<T>& no) {
  if constexpr (sizeof(T) == 8) {
    return from_bits(select(widen(flags.words) == 0U, to_bits(no), to_bits(yes)));
  } else {
    Lanes<T> result;
    SHARDRAND_FOR_PARTS(T) {
      result.parts[i] = hn::IfVecThenElse(as<T>(flags.words.parts[i]), yes.parts[i], no.parts[i]);
    }
    return result;
  }
}
