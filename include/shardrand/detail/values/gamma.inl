// PyTorch's standard gamma, over lanes (see lanes.hpp and tensor_functions.hpp).

/// Marsaglia and Tsang's method. Its uniforms and normals are float32 in every dtype.
template <class ItsReal>
struct GammaFunction {
  using Real = ItsReal;
  using Reals = Lanes<Real>;
  static constexpr bool takes_engine = true;
  static constexpr int methods = 2, words_of_attempt = 0;
  static constexpr InputWords inputs[1] = {{"concentration", "finite numbers of 0 or more"}};

  Real least;  // the dtype's smallest normal number
  RoundsTo rounded;
  Arithmetic arithmetic;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, Real alpha) {
    return (alpha >= 0) & (alpha < infinity<Real>);
  }
  SHARDRAND_HOST_DEVICE static int method_of(Real alpha) { return alpha < 1 ? 1 : 0; }

  template <class Engine>
  SHARDRAND_LANE_FN Reals operator()(int is_boosted, Engine& engine, Reals alpha) const {
    Flags is_pending = 0 < alpha;
    Reals boost = 1;
    if (is_boosted != 0) {
      boost = precise_pow(below_one(engine, is_pending), 1 / alpha);
      alpha = rounded(alpha + 1);
    }
    const Reals d = alpha - 1.0F / 3;
    const Reals c = 1 / sqrt(9 * d);
    Reals result = 0;
    F32 spare = 0;
    for (bool is_first = true; any(is_pending); is_first = !is_first) {
      F32 normal = spare;
      if (is_first) {
        const U32 words[] = {next_word(engine, is_pending), next_word(engine, is_pending)};
        const Pair<F32> normals = standard_normals<float>(arithmetic, words);
        normal = normals.first;
        spare = normals.second;
      }
      const Reals x = real_cast<Real>(normal);
      const Reals root = fma(c, x, Real{1});
      const Reals cube = product(root * root, root);
      const Flags is_tried = is_pending && 0 < root;
      const Reals height = below_one(engine, is_tried);
      const Reals x2 = x * x;
      Flags is_below = height < fma(x2, x2 * -0.0331F, Real{1});
      if (any(is_tried && !is_below)) {
        is_below = is_below ||
                   precise_log(height) < fma(x2, Real{0.5}, d * (1 - cube + precise_log(cube)));
      }
      result = select(is_tried && is_below, boost * d * cube, result);
      is_pending = is_pending && !(is_tried && is_below);
    }
    return maximum(result, Reals{least});
  }

 private:
  template <class Engine>
  SHARDRAND_LANE_FN static Reals below_one(Engine& engine, const Flags& is_wanted) {
    return 1 - real_cast<Real>(next_uniform(engine, is_wanted));
  }
};
