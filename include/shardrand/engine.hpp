#pragma once

#include <cstdint>
#include <iosfwd>
#include <type_traits>
#include <utility>

#include "shardrand/philox.hpp"

namespace shardrand {

/// The words of `curand_init(seed, subsequence, offset)`, as a `<random>` engine. Offsets count
/// 32-bit words. With the default arguments it also equals C++26's `std::philox4x32`.
class Engine {
  template <class Sequence>
  using IfSeedSequence = decltype(std::declval<Sequence&>().generate(
      std::declval<std::uint32_t*>(), std::declval<std::uint32_t*>()));

 public:
  using result_type = std::uint32_t;
  static constexpr std::uint64_t default_seed = 20111115;

  SHARDRAND_HOST_DEVICE constexpr Engine() noexcept : Engine(default_seed) {}
  SHARDRAND_HOST_DEVICE constexpr explicit Engine(std::uint64_t seed, std::uint64_t subsequence = 0,
                                                  std::uint64_t offset = 0) noexcept
      : seed_(seed),
        subsequence_(subsequence),
        block_(offset / 4),
        word_(static_cast<unsigned>(offset % 4)),
        words_(philox(seed, subsequence, offset / 4)) {}
  template <class Sequence, class = IfSeedSequence<Sequence>>
  explicit Engine(Sequence& sequence) : Engine(seed_from(sequence)) {}

  SHARDRAND_HOST_DEVICE constexpr void seed(std::uint64_t value = default_seed) noexcept {
    *this = Engine(value);
  }
  template <class Sequence, class = IfSeedSequence<Sequence>>
  void seed(Sequence& sequence) {
    seed(seed_from(sequence));
  }

  SHARDRAND_HOST_DEVICE static constexpr result_type min() noexcept { return 0; }
  SHARDRAND_HOST_DEVICE static constexpr result_type max() noexcept { return 0xFFFFFFFF; }

  SHARDRAND_HOST_DEVICE constexpr result_type operator()() noexcept {
    const result_type word = words_[word_];
    discard(1);
    return word;
  }

  /// Skips `count` words in constant time. The counter carries into the subsequence.
  SHARDRAND_HOST_DEVICE constexpr void discard(unsigned long long count) noexcept {
    word_ += static_cast<unsigned>(count % 4);
    const std::uint64_t blocks = count / 4 + word_ / 4;
    word_ %= 4;
    if (blocks == 0) return;
    block_ += blocks;
    if (block_ < blocks) ++subsequence_;
    words_ = philox(seed_, subsequence_, block_);
  }

  SHARDRAND_HOST_DEVICE friend constexpr bool operator==(const Engine& a,
                                                         const Engine& b) noexcept {
    return a.seed_ == b.seed_ && a.subsequence_ == b.subsequence_ && a.block_ == b.block_ &&
           a.word_ == b.word_;
  }
  SHARDRAND_HOST_DEVICE friend constexpr bool operator!=(const Engine& a,
                                                         const Engine& b) noexcept {
    return !(a == b);
  }

  /// Four decimal numbers: seed, subsequence, block, word.
  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out,
                                                      const Engine& engine) {
    const auto flags = out.flags(out.dec);
    out.width(0);
    out << engine.seed_ << ' ' << engine.subsequence_ << ' ' << engine.block_ << ' '
        << engine.word_;
    out.flags(flags);
    return out;
  }
  template <class Char, class Traits>
  friend std::basic_istream<Char, Traits>& operator>>(std::basic_istream<Char, Traits>& in,
                                                      Engine& engine) {
    const auto flags = in.flags(in.dec | in.skipws);
    Engine read;
    if (in >> read.seed_ >> read.subsequence_ >> read.block_ >> read.word_ && read.word_ < 4) {
      read.words_ = philox(read.seed_, read.subsequence_, read.block_);
      engine = read;
    } else {
      in.setstate(in.failbit);
    }
    in.flags(flags);
    return in;
  }

 private:
  template <class Sequence>
  static std::uint64_t seed_from(Sequence& sequence) {
    std::uint32_t halves[2] = {};
    sequence.generate(halves, halves + 2);
    return detail::join(halves[1], halves[0]);
  }

  std::uint64_t seed_;
  std::uint64_t subsequence_;
  std::uint64_t block_;
  unsigned word_;
  Block words_;
};

}  // namespace shardrand
