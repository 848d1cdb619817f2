// Words to values for every distribution and every back end, over lanes (see lanes.hpp).
// A sampler holds prepared parameters, and makes `values` Values from `words` consecutive words of
// a block. Rounding a Value to the tensor's dtype is the back end's last step.

template <class Result, int Values = 1, int Words = Values * sizeof(Result) / 4>
struct Yields {
  using Value = Result;  // float, double, or the bits of an int64
  static constexpr int values = Values;
  static constexpr int words = Words;
  static constexpr unsigned places = 4 * Values / Words;  // values per block
};

template <class Real>
struct UniformSampler : Yields<Real> {
  Vendor vendor;
  Real low, range, high;

  SHARDRAND_LANE_FN Lanes<Real> operator()(const U32* w) const {
    const Lanes<Real> x = fma(unit_uniform<Real>(vendor, w), range, low);
    return select(x == high, Lanes<Real>{low}, x);
  }
};

/// A faster form of the above for `rand`, which loops may choose.
struct UnitUniformSampler : Yields<float> {
  float lowest;

  static bool replaces(const UniformSampler<float>& sampler) {
    return bit_cast<std::uint32_t>(sampler.low) == 0 && sampler.high == 1;
  }
  explicit UnitUniformSampler(const UniformSampler<float>& sampler)
      : lowest(sampler.vendor == Vendor::nvidia ? 0x1p-33F : 0x1p-32F) {}

  SHARDRAND_LANE_FN F32 operator()(const U32* w) const {
    const F32 u = add_exact_product(to_float(w[0]), 0x1p-32F, lowest);
    return zero_unless(u < 1.0F, u);
  }
};

/// For 16-bit dtypes, where every float in [first_high, last_high] rounds to the upper bound.
struct NarrowUniformSampler : Yields<float> {
  Arithmetic arithmetic;
  float low, range, first_high, last_high;

  SHARDRAND_LANE_FN F32 operator()(const U32* w) const {
    const F32 x = last_fma(arithmetic, unit_uniform<float>(arithmetic.vendor, w), range, low);
    return select(both(first_high <= x, x <= last_high), F32{low}, x);
  }
};

template <class Real>
struct NormalSampler : Yields<Real, 2> {
  Arithmetic arithmetic;
  Real mean, std;

  SHARDRAND_LANE_FN Pair<Lanes<Real>> operator()(const U32* w) const {
    const Pair<Lanes<Real>> normals = standard_normals<Real>(arithmetic, w);
    return {last_fma(arithmetic, normals.first, std, mean),
            last_fma(arithmetic, normals.second, std, mean)};
  }
};

template <class Real>
struct LogNormalSampler : Yields<Real, 2> {
  NormalSampler<Real> normal;

  SHARDRAND_LANE_FN Pair<Lanes<Real>> operator()(const U32* w) const {
    const Pair<Lanes<Real>> logs = normal(w);
    return {fast_exp<Real>(normal.arithmetic, logs.first),
            fast_exp<Real>(normal.arithmetic, logs.second)};
  }
};

template <class Real>
struct ExponentialSampler : Yields<Real> {
  Arithmetic arithmetic;
  Real minus_scale;

  SHARDRAND_LANE_FN Lanes<Real> operator()(const U32* w) const {
    constexpr Real half_epsilon = sizeof(Real) == 8 ? 0x1p-53 : 0x1p-24;
    const Lanes<Real> u = unit_uniform<Real>(arithmetic.vendor, w);
    const Lanes<Real> logarithm =
        select(1 - half_epsilon <= u, Lanes<Real>{-half_epsilon}, fast_log<Real>(arithmetic, u));
    return last_fma(arithmetic, logarithm, minus_scale, Real{0});
  }
};

/// -log(1 - u), which keeps its precision near 0: there it sums a series, and elsewhere it takes
/// 1 - u from the word's complement.
struct ComplementExponentialSampler : Yields<float> {
  Arithmetic arithmetic;
  float least, scale;

  SHARDRAND_LANE_FN F32 operator()(const U32* w) const {
    const F32 steps = to_float(w[0]);
    const auto is_small = steps < 0x1p24F - 1;
    const F32 v = fma(select(is_small, steps, to_float(w[0] ^ ~0U)), 0x1p-32F, 0x1p-33F);
    const F32 standard =
        select(is_small, v * horner(v, 0x1.555556p-2F, 0.5F, 1.0F), -intrinsic_log(arithmetic, v));
    return last_fma(arithmetic, maximum(standard, F32{least}), scale, 0.0F);
  }
};

/// A float stays a step away from the poles.
template <class Real>
SHARDRAND_LANE_FN Lanes<Real> cauchy_angle(Lanes<Real> u) {
  if constexpr (std::is_same_v<Real, float>) {
    u = minimum(maximum(u, F32{0x1p-23F}), F32{1 - 0x1p-23F});
  }
  return (u - Real{0.5}) * static_cast<Real>(pi_high);
}

template <class Real>
struct CauchySampler : Yields<Real> {
  Arithmetic arithmetic;
  Real median, sigma;

  SHARDRAND_LANE_FN Lanes<Real> operator()(const U32* w) const {
    const Lanes<Real> angle = cauchy_angle<Real>(unit_uniform<Real>(arithmetic.vendor, w));
    return last_fma(arithmetic, fast_tan<Real>(arithmetic, angle), sigma, median);
  }
};

template <class Real>
struct GeometricSampler : Yields<Real> {
  Arithmetic arithmetic;
  Real p, log_failure;

  SHARDRAND_LANE_FN Lanes<Real> operator()(const U32* w) const {
    return ceil(fast_log<Real>(arithmetic, unit_uniform<Real>(arithmetic.vendor, w)) /
                fast_log1p(arithmetic, -p, log_failure));
  }
};

template <class Real>
struct BernoulliSampler : Yields<Real> {
  Vendor vendor;
  Real p;

  SHARDRAND_LANE_FN Lanes<Real> operator()(const U32* w) const {
    return select(unit_uniform<Real>(vendor, w) < p, Lanes<Real>{Real{1}}, Lanes<Real>{Real{0}});
  }
};

/// 1 for the words from `first` to `first + span`, and else 0.
struct WordRangeSampler : Yields<float> {
  std::uint32_t first, span;

  SHARDRAND_LANE_FN F32 operator()(const U32* w) const {
    return signed_to_float(select(span < w[0] - first, U32{0U}, U32{1U}));
  }
};

/// low + x mod range, by Barrett's reduction. A range of 0 stands for 2^64.
template <int Words>
struct IntegerSampler : Yields<std::uint64_t, 1, Words> {
  std::uint64_t low, range;
  std::uint64_t inverse;  // (2^64 - 1) / range

  SHARDRAND_LANE_FN U64 operator()(const U32* w) const {
    if constexpr (Words == 1) {
      // A range of 2^32 is 0 in one word, and so is its quotient.
      const U32 quotient = high_words(multiply_low_halves(widen(w[0]), inverse >> 32));
      const U32 rest = w[0] - quotient * low_half(range);
      return widen(minimum(rest, rest - low_half(range))) + low;
    } else {
      const U64 x = widen(w[0]) << 32 | widen(w[1]);
      const U64 rest = x - multiple_below(x);
      return select(rest < range, rest, rest - range) + low;
    }
  }

 private:
  // A multiple of the range that is at most x, and less than two ranges away.
  [[nodiscard]] SHARDRAND_LANE_FN U64 multiple_below(U64 x) const {
    const U64 cross = multiply_low_halves(x, inverse >> 32);
    const U64 middle =
        multiply_low_halves(x >> 32, inverse) + (multiply_low_halves(x, inverse) >> 32);
    const U64 quotient = multiply_low_halves(x >> 32, inverse >> 32) + (middle >> 32) +
                         ((cross + (middle & 0xFFFFFFFFU)) >> 32);
    const U64 upper =
        multiply_low_halves(quotient >> 32, range) + multiply_low_halves(quotient, range >> 32);
    return multiply_low_halves(quotient, range) + (upper << 32);
  }
};

/// `torch.func._random.uniform`: as many low bits as the dtype's significand has.
template <class Real>
struct KeyedUniformSampler : Yields<Real> {
  std::uint32_t mask;  // for the first word
  Real step, low, range;

  SHARDRAND_LANE_FN Lanes<Real> operator()(const U32* w) const {
    if constexpr (std::is_same_v<Real, float>) {
      return fma(signed_to_float(w[0] & mask) * step, range, low);
    } else {
      return fma(join_as_double(w[0] & mask, w[1]) * step, range, low);
    }
  }
};

/// `torch.func._random.normal`: cosine first, and portable on every back end.
template <class Real>
struct KeyedNormalSampler : Yields<Real, 2> {
  Vendor vendor;  // whose float uniform it starts from
  Real mean, std;

  SHARDRAND_LANE_FN Pair<Lanes<Real>> operator()(const U32* w) const {
    const Lanes<Real> length = radius<Real>(unit(w));
    const Lanes<Real> turns = unit(w + sizeof(Real) / 4);
    const Pair<Lanes<Real>> normals =
        box_muller(length, sincos<Real>(turns * static_cast<Real>(2 * pi_high)));
    return {fma(normals.second, std, mean), fma(normals.first, std, mean)};
  }

 private:
  SHARDRAND_LANE_FN Lanes<Real> unit(const U32* w) const {
    if constexpr (std::is_same_v<Real, float>) {
      return unit_uniform<float>(vendor, w);
    } else {
      return fma(to_double(w[0]), 0x1p-32, fma(to_double(w[1]), 0x1p-64, 0x1p-65));
    }
  }
};
