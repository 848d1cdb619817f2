#pragma once

#include <cstdint>
#include <exception>

#include "shardrand/generator.hpp"

// The counterparts of PyTorch's functional RNG ops. docs/api.md maps its names to these.
namespace shardrand {

struct PhiloxRand {
  Draw draw;
  /// What PyTorch's `philox_rand` returns. It assumes four values a block and no splitting, so for
  /// float64 and giant tensors it is less than `draw.increment()`, which eager code would add.
  std::uint64_t increment;
};

/// `rand` at a given state, with no generator.
[[nodiscard]] inline PhiloxRand philox_rand(const Profile& profile, const State& state, DType dtype,
                                            const Shape& shape) {
  const Draw draw = Generator(profile, state).draw(Uniform{}, dtype, shape);
  return {draw,
          detail::launch_size_of(profile.gpu).words(static_cast<detail::Index>(draw.numel()))};
}

namespace detail {

/// Remembers a generator as it was when a scope began.
class Scope {
 public:
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 protected:
  explicit Scope(Generator& generator) : generator_(generator), before_(generator) {}
  ~Scope() = default;

  Generator& generator_;
  Generator before_;
};

}  // namespace detail

/// Puts the generator back when the scope ends, however it ends. Given a state, runs from there.
class ScopedState : detail::Scope {
 public:
  [[nodiscard]] explicit ScopedState(Generator& generator) : Scope(generator) {}
  [[nodiscard]] ScopedState(Generator& generator, const State& state) : Scope(generator) {
    generator.set_state(state);
  }
  ~ScopedState() { generator_ = before_; }
};

/// Within the scope, `generator` takes over the state and profile of `other`, which must be left
/// alone meanwhile. When it ends, `other` has advanced and `generator` has not.
class ScopedAlias : detail::Scope {
 public:
  [[nodiscard]] ScopedAlias(Generator& generator, Generator& other)
      : Scope(generator), other_(other) {
    generator = other;
  }
  ~ScopedAlias() {
    const Generator advanced = generator_;
    generator_ = before_;
    other_ = advanced;
  }

 private:
  Generator& other_;
};

/// Runs at a shard's start increment, then leaves the generator at the end increment, whatever was
/// drawn in between. An exception leaves it where it began.
class ScopedShard : detail::Scope {
 public:
  [[nodiscard]] ScopedShard(Generator& generator, const Shard& owner)
      : Scope(generator), after_(generator) {
    detail::require_dtensor_offsets(generator.profile().torch);
    after_.reserve(owner.end_increment());
    generator.reserve(owner.start_increment());
  }
  ~ScopedShard() { generator_ = std::uncaught_exceptions() > exceptions_ ? before_ : after_; }

 private:
  Generator after_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace shardrand
