#pragma once

#include <cstdint>

#include "shardrand/detail/mapping/philox_state.hpp"
#include "shardrand/detail/plan/pairings.hpp"

namespace shardrand::detail {

template <class... All>
SHARDRAND_HOST_DEVICE constexpr int fewest_rounds(TypeList<All...> /*mappings*/) {
  int fewest = philox_rounds;
  ((fewest = minimum(fewest, int{All::rounds})), ...);
  return fewest;
}

/// Any of `Mappings`, chosen at run time. General code asks it a mapping's questions, and fast code
/// visits it to get the type.
class AnyMapping {
  // Not a lambda, for which nvcc would insist that the visitor runs on both host and device.
  template <class Visitor>
  struct Sized {
    std::uint32_t slots;
    const Visitor& visitor;

    SHARDRAND_CALLS_EITHER_SIDE
    template <class Mapping>
    SHARDRAND_HOST_DEVICE auto operator()(Tag<Mapping> /*tag*/) const {
      return visitor(detail::with_slots<Mapping>(slots));
    }
  };

 public:
  /// The mapping has no slots until `with_threads` gives it some.
  template <class Mapping>
  static AnyMapping of() {
    return {kind_of<Mapping>(Mappings{}), Mapping::places / Mapping::neighbours,
            Mapping::neighbours, Mapping::slots_per_thread};
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE AnyMapping with_slots(std::uint32_t slots) const {
    AnyMapping sized = *this;
    sized.slots_ = slots;
    return sized;
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE AnyMapping with_threads(std::uint32_t threads) const {
    return with_slots(threads * slots_per_thread_);
  }

  /// The mapping's position in the list.
  [[nodiscard]] SHARDRAND_HOST_DEVICE unsigned kind() const { return kind_; }

  template <class Mapping>
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool is() const {
    return kind_ == kind_of<Mapping>(Mappings{});
  }

  /// Returns `visitor(mapping)`.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class Visitor>
  SHARDRAND_HOST_DEVICE auto visit(const Visitor& visitor) const {
    return visit_kind(Mappings{}, kind_, Sized<Visitor>{slots_, visitor});
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t slots() const { return slots_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE unsigned planes() const { return planes_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE unsigned neighbours() const { return neighbours_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE unsigned places() const { return planes() * neighbours(); }
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::uint32_t iteration_size() const {
    return slots_ * places();
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE SlotAndPlace slot_and_place_of(std::uint32_t index) const {
    return visit([index](auto mapping) { return mapping.slot_and_place_of(index); });
  }
  [[nodiscard]] SHARDRAND_HOST_DEVICE Block counter(std::uint64_t offset, Index iteration,
                                                    std::uint32_t slot) const {
    return visit([=](auto mapping) { return mapping.counter(offset, iteration, slot); });
  }

  [[nodiscard]] bool has_planes() const {
    return visit([](auto mapping) { return decltype(mapping)::has_planes; });
  }
  [[nodiscard]] bool is_keyed() const {
    return visit([](auto mapping) { return decltype(mapping)::is_keyed; });
  }

  /// The words of an index, which counts from the start of its iteration. It reads state tensors
  /// and keys, so it must run where they live.
  [[nodiscard]] SHARDRAND_HOST_DEVICE BlockAndPlace block_and_place(const PhiloxState& state,
                                                                    Index iteration,
                                                                    std::uint32_t index) const {
    const PhiloxState loaded = state.loaded();
    const SlotAndPlace where = slot_and_place_of(index);
    // All mappings share the code of their first rounds.
    constexpr int shared = fewest_rounds(Mappings{});
    Block block = philox_with<full_product, 0, shared>(
        loaded.seed, counter(loaded.offset, iteration, where.slot));
    const int rounds = visit([](auto mapping) { return decltype(mapping)::rounds; });
    SHARDRAND_UNROLL
    for (std::uint32_t round = shared; round < philox_rounds; ++round) {
      if (static_cast<int>(round) == rounds) break;
      block = philox_round(block, low_half(loaded.seed) + round * philox_key_step_0,
                           high_half(loaded.seed) + round * philox_key_step_1);
    }
    return visit([&](auto mapping) { return decltype(mapping)::choose(block, where.place); });
  }

 private:
  AnyMapping(std::uint8_t kind, std::uint8_t planes, std::uint8_t neighbours,
             std::uint8_t slots_per_thread)
      : kind_(kind),
        planes_(planes),
        neighbours_(neighbours),
        slots_per_thread_(slots_per_thread) {}

  std::uint32_t slots_ = 0;
  std::uint8_t kind_, planes_, neighbours_, slots_per_thread_;
};

}  // namespace shardrand::detail
