#pragma once

#include "shardrand/detail/mapping/mappings.hpp"
#include "shardrand/detail/values/tensor_functions.hpp"

// A mapping and two tensor ops that the library has never seen.
namespace toys {

namespace detail = shardrand::detail;

/// It has no planes, nine rounds, all four words of the counter, and its own choice of word.
struct Mapping : detail::MappingDefaults {
  static constexpr unsigned places = 3;
  static constexpr int rounds = 9;

  [[nodiscard]] SHARDRAND_HOST_DEVICE detail::SlotAndPlace slot_and_place_of(
      std::uint32_t index) const {
    return {slots - 1 - index / 3, index % 3};
  }
  SHARDRAND_HOST_DEVICE static shardrand::Block counter(std::uint64_t offset,
                                                        detail::Index iteration,
                                                        std::uint32_t slot) {
    return {{detail::low_half(offset), 5, detail::low_half(iteration), slot}};
  }
  SHARDRAND_HOST_DEVICE static detail::BlockAndPlace choose(const shardrand::Block& block,
                                                            std::uint32_t place) {
    return {{{block[3 - place]}}, 0};
  }
};

struct Words {};
struct Op {
  bool counts;
};

/// A word's low byte, times one input, plus another and a parameter.
struct Scale {
  using Real = float;
  static constexpr bool takes_engine = false;
  static constexpr detail::InputWords inputs[2] = {{"scale", "0 or more"}, {"shift", "0 or more"}};

  float constant;

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, float x) { return x >= 0; }
  SHARDRAND_HOST_DEVICE float operator()(std::uint64_t word, float scale, float shift) const {
    return static_cast<float>(word % 256) * scale + shift + constant;
  }
};

/// How many words it takes until one's low byte is at most the input.
struct Count {
  using Real = double;
  static constexpr bool takes_engine = true;
  static constexpr detail::InputWords inputs[1] = {{"limit", "0 or more"}};

  SHARDRAND_HOST_DEVICE static bool accepts(int /*input*/, double x) { return x >= 0; }
  template <class Engine>
  SHARDRAND_HOST_DEVICE float operator()(Engine engine, double limit) const {
    float count = 1;
    while (engine() % 256 > limit) ++count;
    return count;
  }
};

}  // namespace toys

#define TOY_PAIRINGS                                                            \
  Pairing<toys::Words, IntegerSampler<1>, toys::Mapping, dtypes<std::int64_t>>, \
      TensorOp<toys::Op, toys::Scale, IntegerSampler<1>, toys::Mapping>,        \
      TensorOp<toys::Op, toys::Count, IntegerSampler<1>, PointwiseMapping<1>>
