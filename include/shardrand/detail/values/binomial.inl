// PyTorch's binomial, over lanes (see lanes.hpp and tensor_functions.hpp).

/// It mixes three precisions: the dtype's, `Real`, and float64 wherever PyTorch's source has a
/// constant without a suffix.
template <class ItsReal>
struct BinomialFunction {
  using Real = ItsReal;
  using Reals = Lanes<Real>;
  static constexpr bool takes_engine = true;
  static constexpr int methods = 1, words_of_attempt = 0;
  static constexpr InputWords inputs[2] = {{"count", "finite numbers"}, {"prob", "finite numbers"}};

  RoundsTo rounded;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, Real x) {
    return (-infinity<Real> < x) & (x < infinity<Real>);
  }
  SHARDRAND_HOST_DEVICE static int method_of(Real /*n*/) { return 0; }

  template <class Engine>
  SHARDRAND_LANE_FN Reals operator()(int /*method*/, Engine& engine, Reals n, Reals p) const {
    const Flags is_drawn = 0 < n && 0 < p && p < 1;
    const Flags counts_failures = 0 < n && Real{0.5} < p;
    p = select(counts_failures, rounded(1 - p), p);
    const Reals mean = rounded(product(n, p));
    Reals count = 0;
    if (const Flags is_small = is_drawn && mean < 10; any(is_small)) {
      count = by_waiting(engine, n, p, is_small);
    }
    if (const Flags is_large = is_drawn && !(mean < 10); any(is_large)) {
      count = count + by_rejection(engine, n, p, mean, is_large);
    }
    return select(counts_failures, n - count, count);
  }

 private:
  SHARDRAND_LANE_FN static F64 wide(Reals x) { return real_cast<double>(x); }
  SHARDRAND_LANE_FN static Reals narrow(F64 x) { return real_cast<Real>(x); }

  template <class Engine>
  SHARDRAND_LANE_FN static Reals below_one(Engine& engine, const Flags& is_wanted) {
    const F32 steps = signed_to_float(next_word(engine, is_wanted) & 0xFFFFFFU);
    return real_cast<Real>(product(steps, F32{0x1p-24F}));
  }

  /// Counts the geometric waits that fit into n trials.
  template <class Engine>
  SHARDRAND_LANE_FN Reals by_waiting(Engine& engine, Reals n, Reals p, Flags is_pending) const {
    const Reals log_failure = precise_log1p(-p);
    Reals count = 0;
    for (Reals trials = 0; any(is_pending);) {
      trials = trials + ceil(precise_log(below_one(engine, is_pending)) / log_failure);
      is_pending = is_pending && !(n < trials);
      count = select(is_pending, rounded(count + 1), count);
    }
    return count;
  }

  /// How far log(k!) lies above Stirling's formula.
  SHARDRAND_LANE_FN static F64 stirling_error(Reals k) {
    static constexpr double of_digits[] = {
        0.0810614667953272,  0.0413406959554092, 0.0276779256849983, 0.02079067210376509,
        0.0166446911898211,  0.0138761288230707, 0.0118967099458917, 0.0104112652619720,
        0.00925546218271273, 0.00833056343336287};
    const F64 square = wide((k + 1) * (k + 1));
    Reals error = narrow((1.0 / 12 - (1.0 / 360 - 1.0 / 1260 / square) / square) / wide(k + 1));
    for (int digit = 9; digit >= 0; --digit) {
      const auto is_below = k < static_cast<Real>(digit + 1);
      if (!any(is_below)) break;
      error = select(is_below, Reals{static_cast<Real>(of_digits[digit])}, error);
    }
    return wide(error);
  }

  /// The logarithm of k's probability, less that of the mode's.
  SHARDRAND_LANE_FN Reals log_ratio(Reals n, Reals p, Reals k) const {
    const Reals odds = rounded(p / rounded(1 - p));
    const Reals mode = floor(rounded(rounded(n + 1) * p));
    const Reals above_mode = n - mode + 1;
    const Reals above_k = rounded(rounded(n - k) + 1);
    Reals logs[] = {above_mode / above_k, (mode + 1) / (odds * above_mode),
                    odds * above_k / rounded(k + 1)};
    for (Reals& x : logs) x = precise_log(x);
    F64 sum = wide(product(rounded(n + 1), logs[0]));
    sum = fma(wide(k) + 0.5, wide(logs[2]), fma(wide(mode) + 0.5, wide(logs[1]), sum));
    const Reals factorials[] = {mode, n - mode, k, rounded(n - k)};
    for (int i = 0; i < 4; ++i) sum = fma(stirling_error(factorials[i]), i < 2 ? 1.0 : -1.0, sum);
    return narrow(sum);
  }

  /// Hörmann's transformed rejection with squeeze (BTRS), in the letters of his paper.
  template <class Engine>
  SHARDRAND_LANE_FN Reals by_rejection(Engine& engine, Reals n, Reals p, Reals mean,
                                       Flags is_pending) const {
    const F64 deviation = wide(sqrt(rounded(mean * rounded(1 - p))));
    const Reals b = narrow(fma(2.53, deviation, 1.15));
    const Reals a = narrow(fma(0.01, wide(p), fma(0.0248, wide(b), -0.0873)));
    const Reals c = rounded.has_16_bits() ? mean + Real{0.5} : fma(n, p, Real{0.5});
    const Reals v_r = narrow(0.92 - 4.2 / wide(b));
    const Reals alpha = narrow((2.83 + 5.1 / wide(b)) * deviation);
    Reals result = 0;
    while (any(is_pending)) {
      const Reals u = below_one(engine, is_pending) - Real{0.5};
      const Reals v = below_one(engine, is_pending);
      const Reals u_s = Real{0.5} - maximum(u, -u);
      const Reals unrounded = floor(fma(2 * a / u_s + b, u, c));
      const Reals k = rounded(unrounded);
      const Flags is_tried = is_pending && 0 <= unrounded && !(n < k);
      Flags is_below = static_cast<Real>(0.07) <= u_s && v <= v_r;
      if (any(is_tried && !is_below)) {
        const Reals height = precise_log(v * alpha / (a / (u_s * u_s) + b));
        is_below = is_below || height <= log_ratio(n, p, select(is_tried, k, mean));
      }
      result = select(is_tried && is_below, k, result);
      is_pending = is_pending && !(is_tried && is_below);
    }
    return result;
  }
};
