#pragma once

#ifndef __CUDACC_RTC__
#include <iosfwd>
#include <type_traits>
#include <utility>
#endif

#include "shardrand/detail/base/wide.hpp"
#include "shardrand/philox.hpp"

namespace shardrand {

#ifndef __CUDACC_RTC__
namespace detail {

template <class Sequence>
using IfSeedSequence = decltype(std::declval<Sequence&>().generate(std::declval<std::uint32_t*>(),
                                                                   std::declval<std::uint32_t*>()));

template <class Sequence>
std::uint64_t seed_from(Sequence& sequence) {
  std::uint32_t halves[2] = {};
  sequence.generate(halves, halves + 2);
  return join(halves[1], halves[0]);
}

}  // namespace detail
#endif

/// The words of `curand_init(seed, subsequence, offset)`, as a `<random>` engine. Offsets count
/// 32-bit words. With the default arguments it also equals C++26's `std::philox4x32`.
class Engine {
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

  SHARDRAND_HOST_DEVICE constexpr void seed(std::uint64_t value = default_seed) noexcept {
    *this = Engine(value);
  }

  // The parentheses keep the macros of <windows.h> away.
  SHARDRAND_HOST_DEVICE static constexpr result_type(min)() noexcept { return 0; }
  SHARDRAND_HOST_DEVICE static constexpr result_type(max)() noexcept { return 0xFFFFFFFF; }

  SHARDRAND_HOST_DEVICE constexpr result_type operator()() noexcept {
#ifdef SHARDRAND_DEVICE_PASS
    const result_type word = four_words_from(word_, words_, {})[0];
#else
    const result_type word = words_[word_];  // a CPU would mispredict those branches
#endif
    discard(1);
    return word;
  }

  /// The words of the next four calls, from any position, at the cost of one block.
  SHARDRAND_HOST_DEVICE constexpr Block next_block() noexcept {
    const Block current = words_;
    skip_blocks(1);
    return four_words_from(word_, current, words_);
  }

  /// Skips `count` words in constant time. The counter carries into the subsequence.
  SHARDRAND_HOST_DEVICE constexpr void discard(unsigned long long count) noexcept {
    word_ += static_cast<unsigned>(count % 4);
    const std::uint64_t blocks = count / 4 + word_ / 4;
    word_ %= 4;
    if (blocks > 0) skip_blocks(blocks);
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

#ifndef __CUDACC_RTC__  // NVRTC has no seed sequences and no streams
  template <class Sequence, class = detail::IfSeedSequence<Sequence>>
  explicit Engine(Sequence& sequence) : Engine(detail::seed_from(sequence)) {}
  template <class Sequence, class = detail::IfSeedSequence<Sequence>>
  void seed(Sequence& sequence) {
    seed(detail::seed_from(sequence));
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
#endif

 private:
  // This picks one of the eight words in `a` and `b`. An index would be an address, and move them
  // out of registers.
  SHARDRAND_HOST_DEVICE static constexpr Block four_words_from(unsigned first, Block a,
                                                               Block b) noexcept {
    if ((first & 2) != 0) {
      a = {{a[2], a[3], b[0], b[1]}};
      b.words[0] = b[2];
    }
    if ((first & 1) != 0) a = {{a[1], a[2], a[3], b[0]}};
    return a;
  }

  SHARDRAND_HOST_DEVICE constexpr void skip_blocks(std::uint64_t count) noexcept {
    detail::wide_add(subsequence_, block_, count);
    words_ =
        detail::philox_with<detail::wide_product>(seed_, detail::counter(subsequence_, block_));
  }

  std::uint64_t seed_;
  std::uint64_t subsequence_;
  std::uint64_t block_;
  unsigned word_;
  Block words_;
};

}  // namespace shardrand
