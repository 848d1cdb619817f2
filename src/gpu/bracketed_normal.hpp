#pragma once

#include <cstdint>

#include "gpu/radius_bracket.hpp"
#include "gpu/store.hpp"
#include "shardrand/detail/evaluate/chain_loop.hpp"
#include "shardrand/detail/values/native_sampler.hpp"

// Most of a normal's arithmetic goes into the last bits of its radius, which rounding to 16 bits
// nearly always discards. So NVIDIA's kernels bracket the radius with the hardware's estimates.
// Every later step is monotonic: where both ends round alike, the exact value rounds that way too.
namespace shardrand::detail::gpu {

/// NVIDIA's normals, rounded to `Narrow`.
template <class Narrow>
class BracketedNormalSampler : public scalar::Yields<Narrow, 2, 2> {
  using Exact = NativeSampler<Vendor::nvidia, scalar::NormalSampler<float>>;

 public:
  /// Beyond these bounds a product could underflow or overflow, and so be off by over a rounding.
  static bool replaces(const scalar::NormalSampler<float>& sampler) {
    return Exact::replaces(sampler) && sampler.std < 0x1p90F &&
           (sampler.std > 0x1p-90F || sampler.std == 0);
  }

  explicit BracketedNormalSampler(const scalar::NormalSampler<float>& sampler)
      : mean_(sampler.mean), std_(sampler.std), unit_(sampler.std * RadiusBracket::unit) {}

  /// Four blocks share a branch. The compiler can interleave those, and more would spill.
  template <class WordsOf, unsigned Blocks>
  SHARDRAND_HOST_DEVICE void operator()(const WordsOf& words_of,
                                        Narrow (&planes)[2][Blocks]) const {
    constexpr unsigned group = minimum(Blocks, 4U);
    Pair<std::uint32_t> ends[Blocks];
    SHARDRAND_UNROLL
    for (unsigned first = 0; first < Blocks; first += group) {
      std::uint32_t differences = 0;
      SHARDRAND_UNROLL
      for (unsigned i = first; i < first + group; ++i) {
        ends[i] = bracket(words_of(i));
        differences |= ends[i].first ^ ends[i].second;
      }
      if (opaque(differences) == 0) continue;
      SHARDRAND_UNROLL
      for (unsigned i = first; i < first + group; ++i) {
        if (ends[i].first != ends[i].second) ends[i].first = exact(words_of(i));
      }
    }
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < Blocks; ++i) {
      planes[0][i].bits = static_cast<std::uint16_t>(ends[i].first);
      planes[1][i].bits = static_cast<std::uint16_t>(ends[i].first >> 16);
    }
  }

 private:
  /// Both values at each end.
  [[nodiscard]] SHARDRAND_HOST_DEVICE Pair<std::uint32_t> bracket(const Block& w) const {
    const auto radius = RadiusBracket::of(scalar::unit_uniform<float>(Vendor::nvidia, w.words));
    const Pair<float> direction = scalar::normal_direction(
        {Vendor::nvidia, Math::gpu, false}, scalar::normal_angle(Vendor::nvidia, w[1]));
    const auto at = [&, scale = radius.scale * unit_](float end) {
      return narrow_pair<Narrow>(scalar::fma(direction.first, end * scale, mean_),
                                 scalar::fma(direction.second, end * scale, mean_));
    };
    return {at(radius.low), at(radius.high)};
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t exact(const Block& w) const {
    const std::uint32_t afresh[] = {opaque(w[0]), opaque(w[1])};
    const Pair<float> pair = Exact{{{}, {}, mean_, std_}}(afresh);
    return narrow_pair<Narrow>(pair.first, pair.second);
  }

  float mean_, std_, unit_;
};

}  // namespace shardrand::detail::gpu

template <class Narrow>
inline constexpr bool
    shardrand::detail::samples_vectors<shardrand::detail::gpu::BracketedNormalSampler<Narrow>> =
        true;
