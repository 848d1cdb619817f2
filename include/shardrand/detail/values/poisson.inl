// PyTorch's Poisson, over lanes (see lanes.hpp and tensor_functions.hpp).

/// `curand_poisson`, which has a method for each of three ranges of the rate.
struct PoissonFunction {
  using Real = double;
  static constexpr bool takes_engine = true;
  static constexpr int methods = 3, words_of_attempt = 2;
  static constexpr InputWords inputs[1] = {{"rate", "finite numbers of 0 or more"}};

  Arithmetic arithmetic;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, double rate) {
    return (rate >= 0) & (rate < infinity<Real>);
  }
  SHARDRAND_HOST_DEVICE static int method_of(double rate) {
    return int{rate >= 64} + int{rate > 4000};
  }

  template <class Engine>
  SHARDRAND_LANE_FN F64 operator()(int method, Engine& engine, F64 rate) const {
    if (method == 0) return real_cast<double>(by_products(engine, real_cast<float>(rate)));
    if (method == 1) return real_cast<double>(by_rejection(engine, real_cast<float>(rate)));
    U32 words[4];
    next_block(engine, words);
    const F64 count = fma(sqrt(rate), standard_normals<double>(arithmetic, words).first, rate);
    return floor(minimum(count + 0.5, F64{UINT32_MAX}));
  }

 private:
  /// Knuth's method counts the uniforms that take e^rate down to 1.
  template <class Engine>
  SHARDRAND_LANE_FN static F32 by_products(Engine& engine, F32 rate) {
    F32 count = 0;
    for (F32 rest = precise_exp(rate); any(1 < rest);) {
      U32 words[4];
      next_block(engine, words);
      SHARDRAND_UNROLL_FOUR
      for (int word = 0; word < 4; ++word) {
        rest = rest * unit_uniform<float>(Vendor::nvidia, words + word);
        count = count + zero_unless(1 < rest, F32{1.0F});
      }
      rest = maximum(rest, F32{1.0F});  // subnormal numbers would be slow
    }
    return count;
  }

  // cuRAND takes these two products in float64.
  SHARDRAND_LANE_FN static F32 ln(F32 x) {
    return real_cast<float>(real_cast<double>(nvidia_log2(x)) * ln2_high);
  }
  SHARDRAND_LANE_FN static F32 exp(F32 x) {
    return nvidia_exp2(real_cast<float>(real_cast<double>(x) * 0x1.71547652b82fep+0));
  }

  /// From 8 on, this is Stirling's series.
  SHARDRAND_LANE_FN static F32 log_factorial(F32 count) {
    const F64 next = real_cast<double>(count) + 1;
    const Flags is_small = count < 8;
    F64 argument = select(is_small, F64{1.0}, next);
    for (int factor = 2; factor < 8 && any(is_small); ++factor) {
      argument = select(is_small && factor < next, argument * factor, argument);
    }
    const F64 logarithm = nvidia_log(argument);
    const F64 inverse = 1 / next;
    const F64 series =
        horner(inverse * inverse, -0.1633436431e-2, 0.83645878922e-3, -0.5951896861197e-3,
               0.793650576493454e-3, -0.277777777735865004e-2, 0.833333333333331018375e-1);
    const F64 stirling = fma(next - 0.5, 0.5 * logarithm, -next) +
                         fma(next - 0.5, 0.5 * logarithm, fma(series, inverse, 0.918938533204672));
    return real_cast<float>(select(is_small, logarithm, stirling));
  }

  /// The proposal's distribution function is the square of a logistic curve.
  SHARDRAND_LANE_FN static F32 cumulative(F32 exponent) {
    const F32 root = exp(exponent) + 1;
    return zero_unless(root < 0x1p62F, nvidia_reciprocal(root * root));  // less cannot be accepted
  }

  template <class Engine>
  SHARDRAND_LANE_FN static F32 by_rejection(Engine& engine, F32 rate) {
    const F32 slope =
        fma(nvidia_rsqrt(rate - 0.12400979329415655F), 1.4324803507554091F, 0.00025361074907033F);
    const F32 shift =
        fma(nvidia_rsqrt(rate - 1.9738116408999942F), 0.21096734870196546F, 0.9420173407788753F);
    const Flags all = 0 < rate;
    const F32 odds = nvidia_rsqrt(next_uniform(engine, all)) - 1;
    const F32 height = next_uniform(engine, all);
    const F32 count = floor(fma(shift + ln(odds), -nvidia_reciprocal(slope), rate));
    const F32 envelope = 1.3F * (cumulative(fma(slope, rate - (count + 1), -shift)) -
                                 cumulative(fma(slope, rate - count, -shift)));
    const F32 mass = exp(fma(ln(rate), count, -rate) - log_factorial(maximum(count, F32{0})));
    // A negative count asks for another attempt too.
    return select(0 < odds && 1e-20F < envelope && height * envelope < mass, count, F32{-1});
  }
};
