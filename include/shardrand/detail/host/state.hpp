#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "shardrand/detail/base/integer.hpp"

namespace shardrand {
namespace detail::host {

/// The state of MT19937, which renews all of its words at once and then hands them out in order.
struct Twister {
  static constexpr std::size_t size = 624;

  std::array<std::uint32_t, size> words;
  std::size_t used;  // 0 only after seeding, whose words are renewed before any is used

  static Twister seeded(std::uint32_t seed) {
    Twister twister{{seed}, 0};
    for (std::uint32_t i = 1; i < size; ++i) {
      twister.words[i] = 1812433253U * (twister.words[i - 1] ^ twister.words[i - 1] >> 30) + i;
    }
    return twister;
  }

  [[nodiscard]] std::size_t unused() const { return used == 0 ? 0 : size - used; }
};

struct State {
  std::uint64_t seed;
  Twister twister;
  /// Normals that are drawn one by one come in pairs, whose second waits here for the next op.
  std::optional<double> kept_normal;
  /// None of our ops reads this one, but it is a part of PyTorch's state.
  std::optional<float> kept_float_normal;
};

/// The bytes of `torch.get_rng_state()`.
struct StoredState {
  std::uint64_t seed;
  std::int32_t unused_plus_one, is_seeded;
  std::uint64_t used;
  std::uint64_t words[Twister::size];
  double obsolete_x, kept_normal, obsolete_radius;
  std::int32_t has_kept_normal, padding;
  float kept_float_normal;
  std::uint8_t has_kept_float_normal, end_padding[3];
};

struct StateAccess;

}  // namespace detail::host

/// The position of PyTorch's CPU generator.
class HostState {
 public:
  static constexpr std::size_t byte_count = 5056;

  /// As after `torch.manual_seed`. Only the seed's low 32 bits bear on any value.
  explicit HostState(std::uint64_t seed)
      : state_{seed, detail::host::Twister::seeded(static_cast<std::uint32_t>(seed)), {}, {}} {}

  /// Reads the bytes of `torch.get_rng_state()`.
  static HostState from_bytes(const void* bytes, std::size_t size) {
    if (size != byte_count) {
      detail::refuse("state", "expected the ", byte_count, " bytes of torch.get_rng_state(), got ",
                     size, size == 16 ? ", as a GPU's state has" : "");
    }
    if (bytes == nullptr) detail::refuse("state", "expected ", size, " bytes, got null");
    detail::host::StoredState stored{};
    std::memcpy(&stored, bytes, size);
    detail::host::State state{stored.seed, {{}, static_cast<std::size_t>(stored.used)}, {}, {}};
    const auto is_word = [](std::uint64_t word) { return word <= UINT32_MAX; };
    if (stored.is_seeded == 0 || stored.used > detail::host::Twister::size ||
        stored.unused_plus_one != static_cast<std::int32_t>(state.twister.unused() + 1) ||
        !std::all_of(std::begin(stored.words), std::end(stored.words), is_word)) {
      detail::refuse("state", "expected a Mersenne Twister as torch.get_rng_state() gives it, got ",
                     size, " other bytes");
    }
    for (std::size_t i = 0; i < detail::host::Twister::size; ++i) {
      state.twister.words[i] = static_cast<std::uint32_t>(stored.words[i]);
    }
    if (stored.has_kept_normal != 0) state.kept_normal = stored.kept_normal;
    if (stored.has_kept_float_normal != 0) state.kept_float_normal = stored.kept_float_normal;
    return HostState(state);
  }

  [[nodiscard]] std::array<std::uint8_t, byte_count> to_bytes() const {
    detail::host::StoredState stored{};
    stored.seed = state_.seed;
    stored.unused_plus_one = static_cast<std::int32_t>(state_.twister.unused() + 1);
    stored.is_seeded = 1;
    stored.used = state_.twister.used;
    std::copy(state_.twister.words.begin(), state_.twister.words.end(), stored.words);
    stored.kept_normal = state_.kept_normal.value_or(0);
    stored.has_kept_normal = state_.kept_normal ? 1 : 0;
    stored.kept_float_normal = state_.kept_float_normal.value_or(0.0F);
    stored.has_kept_float_normal = state_.kept_float_normal ? 1 : 0;
    return detail::bit_cast<std::array<std::uint8_t, byte_count>>(stored);
  }

  /// `torch.initial_seed()`.
  [[nodiscard]] std::uint64_t seed() const { return state_.seed; }

  friend bool operator==(const HostState& a, const HostState& b) {
    return a.to_bytes() == b.to_bytes();
  }
  friend bool operator!=(const HostState& a, const HostState& b) { return !(a == b); }

 private:
  friend struct detail::host::StateAccess;
  explicit HostState(const detail::host::State& state) : state_(state) {}

  detail::host::State state_;
};

struct detail::host::StateAccess {
  static const State& open(const HostState& state) { return state.state_; }
  static HostState wrap(const State& state) { return HostState(state); }
};

}  // namespace shardrand
