#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "shardrand/detail/host/sampler.hpp"

namespace shardrand::detail::host {

/// Reads the words that follow a twister's state, in order and untempered.
class WordStream {
 public:
  WordStream(const Twister& start, const TwisterPasses& passes)
      : passes_(passes), next_(Twister::size - start.unused()) {
    std::copy(start.words.begin(), start.words.end(), words_);
  }

  /// At most a tile, which stays valid until the next call. Their values will go to `destination`.
  const std::uint32_t* take(std::size_t count, const void* destination = nullptr) {
    if (next_ + count > end_) {
      keep_newest();
      end_ = ceil_div(next_ + count, Twister::size) * Twister::size;
      passes_.extend(words_, end_ - Twister::size, destination);
    }
    next_ += count;
    position_ += count;
    return words_ + next_ - count;
  }

  /// Moves forward to the word with this number, counted from the start.
  void seek(Index position) {
    // Up to here, computing every word takes less time than finding a power of x.
    constexpr Index longest_skip = 1 << 22;
    if (const Index distance = position - position_; distance > longest_skip) {
      const Index whole_states = distance - distance % Twister::size;
      keep_newest();
      passes_.jump(words_, power_of_x(whole_states));
      position_ += whole_states;
    }
    while (position_ < position) take(minimum<Index>(position - position_, tile_words));
  }

  /// The state after the words so far, of which there is at least one.
  [[nodiscard]] Twister twister() const {
    Twister now{{}, Twister::size - (end_ - next_)};
    std::copy_n(words_ + end_ - Twister::size, Twister::size, now.words.begin());
    return now;
  }

 private:
  void keep_newest() {
    const std::size_t older = end_ - Twister::size;
    std::memmove(words_, words_ + older, Twister::size * sizeof words_[0]);
    next_ -= older;
    end_ = Twister::size;
  }

  // Whole states. Words are computed only when they are needed, so `next_` lies in the last one.
  alignas(64) std::uint32_t words_[Twister::size + tile_words];
  TwisterPasses passes_;
  std::size_t next_;
  std::size_t end_ = Twister::size;
  Index position_ = 0;
};

}  // namespace shardrand::detail::host
