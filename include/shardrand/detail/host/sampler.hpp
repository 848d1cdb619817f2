#pragma once

#include <cstddef>
#include <cstdint>

#include "shardrand/detail/host/jump.hpp"
#include "shardrand/dtype.hpp"

namespace shardrand::detail::host {

/// How words become the elements of one dtype.
struct Sampler {
  enum class Kind : std::uint8_t {
    uniform,
    integer,
    bernoulli,
    exponential,
    normal_pairs,      // in float64, two at a time
    library_normals,   // 16 at a time, with the C library's logarithm, sine and cosine
    cephes_normals,    // 16 at a time, with the polynomials of the Cephes library
    stepwise_normals,  // as `library_normals`, but every step rounds to a 16-bit dtype
  };

  Kind kind;
  DType dtype;
  unsigned words;  // for each real number
  /// Arm rounds a float64 straight to float16. On x86 it becomes a float32 first.
  bool rounds_once = false;
  int digits = 0;  // how many low bits of a word or two make a number from 0 to 1
  /// A value is `scale * standard value + shift`. Bernoulli's `scale` is its probability.
  double scale = 1, shift = 0;
  /// A uniform from `least_high` on would round to the upper bound, and becomes `low`.
  double low = 0, least_high = 0;
  /// An integer is `first + x % range`. A range of 0 stands for 2^64.
  std::uint64_t first = 0, range = 0;

  /// How many values are made together, from the same words.
  [[nodiscard]] std::size_t batch() const {
    return kind < Kind::normal_pairs ? 1 : kind == Kind::normal_pairs ? 2 : 16;
  }
};

/// A pass works on at most this many words, so that they stay in the L1 cache.
inline constexpr std::size_t tile_words = 4 * Twister::size;

/// The recurrence, compiled for one instruction set. Its words are not yet tempered.
struct TwisterPasses {
  /// Appends `count` words, a multiple of 624, to the 624 at `words`. Memory would stand idle
  /// meanwhile, so it also prefetches as many bytes at `destination`, unless that is null.
  void (*extend)(std::uint32_t* words, std::size_t count, const void* destination);
  /// Moves the 624 words at `words` ahead, by the distance whose power of x is given.
  void (*jump)(std::uint32_t* words, const Polynomial& power);
};

/// Writes `count` real numbers, a multiple of the batch, from at most a tile of untempered words.
using SamplePass = void (*)(const Sampler& sampler, const std::uint32_t* words, std::size_t count,
                            void* out);

struct Passes {
  TwisterPasses twister;
  SamplePass sample;
};

}  // namespace shardrand::detail::host
