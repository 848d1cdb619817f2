#pragma once

#include <cstdint>
#include <type_traits>

#include "shardrand/detail/base/type_list.hpp"
#include "shardrand/detail/plan/pairings.hpp"
#include "shardrand/detail/values/convert.hpp"
#include "shardrand/philox.hpp"

namespace shardrand::detail {

/// A block whose first words are those that a place's value is made from.
template <class Sampler>
SHARDRAND_HOST_DEVICE Block words_from(const Block& block, unsigned place) {
  // Selects, not a computed address, so that a GPU keeps the block in registers.
  const unsigned first_word = place / Sampler::values * Sampler::words;
  Block moved = block;
#if defined(SHARDRAND_DEVICE_PASS) && !defined(__CUDA_ARCH__)
  asm("" : "+v"(moved.words[2]), "+v"(moved.words[3]));  // or clang 21 computes one anyway
#endif
  if ((first_word & 2) != 0) moved = {{moved[2], moved[3], 0, 0}};
  if ((first_word & 1) != 0) moved.words[0] = moved[1];
  return moved;
}

/// The value at one place of a block.
template <class Sampler>
SHARDRAND_HOST_DEVICE typename Sampler::Value value_at(const Sampler& sampler, const Block& block,
                                                       unsigned place) {
  const auto result = sampler(words_from<Sampler>(block, place).words);
  if constexpr (Sampler::values == 1) {
    return result;
  } else {
    return place % 2 == 0 ? result.first : result.second;
  }
}

/// Any of `scalar::Samplers`, held in place, with the dtype that its values are rounded to.
class AnySampler {
 public:
  template <class Sampler>
  AnySampler(const Sampler& sampler, DType dtype)
      : kind_(kind_of<Sampler>(scalar::Samplers{})), places_(Sampler::places), dtype_(dtype) {
    static_assert(sizeof sampler <= sizeof bytes_ && std::is_trivially_copyable_v<Sampler>);
    // Back ends store doubles as they are, which spares them a conversion to each dtype.
    if (std::is_same_v<typename Sampler::Value, double> && facts(dtype).part != DType::float64) {
      refuse("dtype", "expected float64 parts for a sampler of doubles, got ", dtype);
    }
    SHARDRAND_MEMCPY(bytes_, &sampler, sizeof sampler);
  }

  /// The sampler's position in the list.
  [[nodiscard]] SHARDRAND_HOST_DEVICE unsigned kind() const { return kind_; }
  [[nodiscard]] unsigned places() const { return places_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE DType dtype() const { return dtype_; }

  /// `Sampler` is the one at `kind()`, in the list of any kind of lanes.
  template <class Sampler>
  [[nodiscard]] SHARDRAND_HOST_DEVICE Sampler as() const {
    Sampler sampler;
    SHARDRAND_MEMCPY(&sampler, bytes_, sizeof sampler);
    return sampler;
  }

  /// The value at one place of a block, rounded to the dtype and read as a T.
  template <class T>
  [[nodiscard]] SHARDRAND_HOST_DEVICE T element(const Block& block, unsigned place) const {
    return visit_kind(scalar::Samplers{}, kind_, [&](auto tag) {
      return stored_as<T>(dtype_, value_at(as<typename decltype(tag)::Type>(), block, place));
    });
  }

 private:
  alignas(8) unsigned char bytes_[32] = {};
  std::uint8_t kind_;
  std::uint8_t places_;
  DType dtype_;
};

}  // namespace shardrand::detail
