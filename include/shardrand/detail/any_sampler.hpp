#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "shardrand/detail/convert.hpp"
#include "shardrand/detail/scalar.hpp"
#include "shardrand/philox.hpp"

namespace shardrand::detail {

/// How many values a sampler makes of one block.
template <class Sampler>
inline constexpr unsigned lanes_of = (4 * Sampler::values) / Sampler::words;

/// One of a block's values.
template <class Sampler>
SHARDRAND_HOST_DEVICE typename Sampler::Value lane_value(const Sampler& sampler, Block block,
                                                         unsigned lane) {
  // Selects, not a computed address, so that a GPU keeps the block in registers.
  const unsigned first_word = lane / Sampler::values * Sampler::words;
  if ((first_word & 2) != 0) block = {{block[2], block[3], 0, 0}};
  if ((first_word & 1) != 0) block.words[0] = block[1];
  const auto result = sampler(block.words);
  if constexpr (Sampler::values == 1) {
    return result;
  } else {
    return lane % 2 == 0 ? result.first : result.second;
  }
}

/// Any of `scalar::Samplers`, in place.
class AnySampler {
 public:
  AnySampler() = default;
  template <class Sampler>
  explicit AnySampler(const Sampler& sampler)
      : kind_(kind_of<Sampler>()), lanes_(lanes_of<Sampler>) {
    static_assert(sizeof sampler <= sizeof bytes_ && std::is_trivially_copyable_v<Sampler>);
    __builtin_memcpy(bytes_, &sampler, sizeof sampler);
  }

  /// The sampler's position in the list.
  [[nodiscard]] SHARDRAND_HOST_DEVICE unsigned kind() const { return kind_; }
  template <class Sampler>
  static constexpr unsigned kind_of() {
    return position<Sampler>(scalar::Samplers{});
  }
  [[nodiscard]] unsigned lanes() const { return lanes_; }

  /// `Sampler` is the one at `kind()`, in the list of any kind of lanes.
  template <class Sampler>
  [[nodiscard]] SHARDRAND_HOST_DEVICE Sampler as() const {
    Sampler sampler;
    __builtin_memcpy(&sampler, bytes_, sizeof sampler);
    return sampler;
  }

  /// One of a block's values, rounded to `dtype` and read as a T.
  template <class T>
  [[nodiscard]] SHARDRAND_HOST_DEVICE T element(const Block& block, unsigned lane,
                                                DType dtype) const {
    return element<T>(block, lane, dtype, scalar::Samplers{});
  }

 private:
  template <class Sampler, class First, class... Rest>
  static constexpr unsigned position(SamplerList<First, Rest...> /*list*/) {
    if constexpr (std::is_same_v<Sampler, First>) {
      return 0;
    } else {
      return 1 + position<Sampler>(SamplerList<Rest...>{});
    }
  }

  template <class T, class... Samplers>
  [[nodiscard]] SHARDRAND_HOST_DEVICE T element(const Block& block, unsigned lane, DType dtype,
                                                SamplerList<Samplers...> /*list*/) const {
    T result{};
    unsigned kind = 0;
    ((kind_ == kind++ ? void(result = stored_as<T>(dtype, lane_value(as<Samplers>(), block, lane)))
                      : void()),
     ...);
    return result;
  }

  alignas(8) unsigned char bytes_[32] = {};
  unsigned kind_ = 0;
  unsigned lanes_ = 0;
};

}  // namespace shardrand::detail
