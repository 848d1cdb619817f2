// From words to elements, for one instruction set (see passes.hpp).

inline constexpr double two_pi = 6.283185307179586;

template <class Real>
inline constexpr unsigned words_for = sizeof(Real) / 4;

template <class Element>
Element rounded(double value, bool rounds_once) {
  if constexpr (std::is_same_v<Element, Float16>) {
    // An inexact float32 with an odd last bit rounds to the float16 that the float64 would.
    const auto nearest = static_cast<float>(value);
    const auto bits = bit_cast<std::uint32_t>(nearest);
    if (rounds_once && nearest != value && bits % 2 == 0) {
      return Float16(bit_cast<float>(std::fabs(nearest) < std::fabs(value) ? bits + 1 : bits - 1));
    }
  }
  return to_element<Element>(value);
}

/// Makes a number from 0 up to 1 of the low bits of a word, or for a double of two words.
template <class Real>
class Fraction {
 public:
  explicit Fraction(int digits = std::numeric_limits<Real>::digits)
      : mask_((BitsOf<Real>{1} << digits) - 1), step_(1 / static_cast<Real>(mask_ + 1)) {}

  Real operator()(const std::uint32_t* words) const {
    const auto bits = static_cast<BitsOf<Real>>(bits_at<words_for<Real>>(words)) & mask_;
    return static_cast<Real>(static_cast<std::make_signed_t<BitsOf<Real>>>(bits)) * step_;
  }

 private:
  BitsOf<Real> mask_;
  Real step_;
};

template <class Real>
void uniforms(const Sampler& sampler, const std::uint32_t* words, std::size_t count, void* out) {
  const Fraction<Real> fraction(sampler.digits);
  const auto scale = static_cast<Real>(sampler.scale);
  const auto shift = static_cast<Real>(sampler.shift);
  const auto low = static_cast<Real>(sampler.low);
  const auto least_high = static_cast<Real>(sampler.least_high);
  for (std::size_t i = 0; i < count; ++i) {
    const Real value = fused(fraction(words + i * words_for<Real>), scale, shift);
    static_cast<Real*>(out)[i] = value < least_high ? value : low;
  }
}

template <class Element, unsigned Words>
void integers(const Sampler& sampler, const std::uint32_t* words, std::size_t count, void* out) {
  const std::uint64_t inverse = sampler.range == 0 ? 0 : UINT64_MAX / sampler.range;
  const scalar::IntegerSampler<2> in_range{{}, sampler.first, sampler.range, inverse};
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t bits = bits_at<Words>(words + i * Words);
    const std::uint32_t halves[] = {high_half(bits), low_half(bits)};
    static_cast<Element*>(out)[i] = to_element<Element>(in_range(halves));
  }
}

template <class Element>
void bernoullis(const Sampler& sampler, const std::uint32_t* words, std::size_t count, void* out) {
  // Comparing integers gives what comparing their 53-bit fractions with the probability does.
  const auto limit = static_cast<std::int64_t>(std::ceil(sampler.scale * 0x1p53));
  const Element outcomes[] = {to_element<Element>(0), to_element<Element>(1)};
  for (std::size_t i = 0; i < count; ++i) {
    const auto bits = static_cast<std::int64_t>(bits_at<2>(words + 2 * i) << 11 >> 11);
    static_cast<Element*>(out)[i] = outcomes[bits < limit ? 1 : 0];
  }
}

template <class Element>
void exponentials(const Sampler& sampler, const std::uint32_t* words, std::size_t count,
                  void* out) {
  const Fraction<double> fraction;
  for (std::size_t i = 0; i < count; ++i) {
    const double value = -sampler.scale * std::log1p(-fraction(words + 2 * i));
    static_cast<Element*>(out)[i] = rounded<Element>(value, sampler.rounds_once);
  }
}

/// Two standard normals from four words.
inline Pair<double> normal_pair(const std::uint32_t* words) {
  const Fraction<double> fraction;
  const double angle = two_pi * fraction(words);
  const double radius = std::sqrt(-2 * std::log1p(-fraction(words + 2)));
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

template <class Element>
Element scaled_normal(const Sampler& sampler, double standard) {
  return rounded<Element>(fused(standard, sampler.scale, sampler.shift), sampler.rounds_once);
}

template <class Element>
void normal_pairs(const Sampler& sampler, const std::uint32_t* words, std::size_t count,
                  void* out) {
  for (std::size_t i = 0; i < count; i += 2) {
    const Pair<double> pair = normal_pair(words + 2 * i);
    static_cast<Element*>(out)[i] = scaled_normal<Element>(sampler, pair.first);
    static_cast<Element*>(out)[i + 1] = scaled_normal<Element>(sampler, pair.second);
  }
}

// Three ways to compute Box and Muller's transform: a radius from one fraction, and from that and
// another fraction two normals.

struct CephesNormals {
  using Real = float;
  float scale, shift;
  bool rounds_once;

  static float radius(float fraction) { return std::sqrt(-2 * cephes_log(1 - fraction)); }
  [[nodiscard]] Pair<float> normals(float radius, float fraction) const {
    const auto [cosine, sine] = cephes_rotation(static_cast<float>(two_pi) * fraction);
    return {fused(radius * cosine, scale, shift), fused(radius * sine, scale, shift)};
  }
};

template <class ItsReal>
struct LibraryNormals {
  using Real = ItsReal;
  Real scale, shift;
  bool rounds_once;

  static Real radius(Real fraction) { return std::sqrt(-2 * std::log(1 - fraction)); }
  [[nodiscard]] Pair<Real> normals(Real radius, Real fraction) const {
    const auto angle = static_cast<Real>(two_pi * fraction);
    return {fused(radius * std::cos(angle), scale, shift),
            fused(radius * std::sin(angle), scale, shift)};
  }
};

template <class Narrow>
struct StepwiseNormals {
  using Real = float;
  float scale, shift;
  bool rounds_once;

  static float step(float value) { return static_cast<float>(Narrow(value)); }
  static float radius(float fraction) { return step(std::sqrt(-2 * step(std::log(1 - fraction)))); }
  [[nodiscard]] Pair<float> normals(float radius, float fraction) const {
    const auto angle = static_cast<float>(rounded<Narrow>(two_pi * fraction, rounds_once));
    return {step(step(radius * step(std::cos(angle))) * scale) + shift,
            step(step(radius * step(std::sin(angle))) * scale) + shift};
  }
};

/// Of each 16 fractions, the first 8 give radii and the others angles. The cosines take the places
/// of the radii, and the sines those of the angles. Short loops let a CPU overlap their iterations.
template <class Normals, class Real = typename Normals::Real>
void normal_batches(const Sampler& sampler, const std::uint32_t* words, std::size_t count,
                    void* out) {
  const Fraction<Real> fraction(sampler.digits);
  const Normals transform{static_cast<Real>(sampler.scale), static_cast<Real>(sampler.shift),
                          sampler.rounds_once};
  constexpr std::size_t half = 8;
  const std::size_t pairs = ceil_div(count, 2);
  // With the halves apart, the loops that do the work can use vectors of any width.
  alignas(64) Real first[tile_words / words_for<Real> / 2];
  alignas(64) Real second[tile_words / words_for<Real> / 2];
  for (std::size_t i = 0; i < pairs; i += half) {
    SHARDRAND_VECTOR_LOOP
    for (std::size_t j = 0; j < half; ++j) {
      first[i + j] = fraction(words + (2 * i + j) * words_for<Real>);
      second[i + j] = fraction(words + (2 * i + half + j) * words_for<Real>);
    }
  }
  for (std::size_t i = 0; i < pairs; ++i) first[i] = Normals::radius(first[i]);
  for (std::size_t i = 0; i < pairs; ++i) {
    const Pair<Real> pair = transform.normals(first[i], second[i]);
    first[i] = pair.first;
    second[i] = pair.second;
  }
  for (std::size_t i = 0; i < pairs; i += half) {
    std::memcpy(static_cast<Real*>(out) + 2 * i, first + i, half * sizeof(Real));
    std::memcpy(static_cast<Real*>(out) + 2 * i + half, second + i, half * sizeof(Real));
  }
}

/// A pass that writes the type in which Element is computed, followed by any rounding to 16 bits.
template <class Element, SamplePass Pass>
void in_dtype(const Sampler& sampler, const std::uint32_t* words, std::size_t count, void* out) {
  if constexpr (is_16_bit_float<Element>) {
    alignas(64) float values[tile_words];
    Pass(sampler, words, count, values);
    auto* elements = static_cast<Element*>(out);
    for (std::size_t i = narrow_vectors(values, count, elements); i < count; ++i) {
      elements[i] = Element(values[i]);
    }
  } else {
    Pass(sampler, words, count, out);
  }
}

/// A rule pairs each kind only with the dtypes that it has a pass for.
template <class Element>
SamplePass pass_for(const Sampler& sampler) {
  using Kind = Sampler::Kind;
  using Real = std::conditional_t<std::is_same_v<Element, double>, double, float>;
  const Kind kind = sampler.kind;
  if constexpr (is_16_bit_float<Element>) {
    if (kind == Kind::stepwise_normals) {
      return in_dtype<Element, normal_batches<StepwiseNormals<Element>>>;
    }
  }
  if constexpr (is_16_bit_float<Element> || std::is_same_v<Element, float>) {
    if (kind == Kind::cephes_normals) return in_dtype<Element, normal_batches<CephesNormals>>;
  }
  if constexpr (!std::is_integral_v<Element>) {
    if (kind == Kind::uniform) return in_dtype<Element, uniforms<Real>>;
    if (kind == Kind::exponential) return exponentials<Element>;
    if (kind == Kind::normal_pairs) return normal_pairs<Element>;
    if (kind == Kind::library_normals) {
      return in_dtype<Element, normal_batches<LibraryNormals<Real>>>;
    }
  }
  if (kind == Kind::bernoulli) return bernoullis<Element>;
  return sampler.words == 1 ? integers<Element, 1> : integers<Element, 2>;
}

inline Passes passes_for(const Sampler& sampler) {
  return {twister_passes, visit_element_type(sampler.dtype, [&](auto tag) {
            return pass_for<typename decltype(tag)::Type>(sampler);
          })};
}
