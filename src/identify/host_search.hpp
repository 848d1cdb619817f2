#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "identify/identify.hpp"
#include "identify/statistics.hpp"

namespace shardrand::identify {

/// Tries seeds and offsets of the CPU's generator. Some of the tensor's first values each leave a
/// word little room, and a candidate whose words all fit is compared with the whole tensor.
class HostSearch {
 public:
  /// `orders` are the strides with which the tensor may have been drawn, likeliest first.
  HostSearch(const InputTensor& tensor, const Statistics& statistics,
             const std::vector<Strides>& orders, const Request& request);

  /// Whether the tensor says enough to tell the candidates apart.
  [[nodiscard]] bool is_decisive() const { return !filters_.empty(); }

  /// What the request allows, or as much of it as takes about 2 to the power `effort` nanoseconds.
  [[nodiscard]] std::vector<Region> regions(int effort) const;
  [[nodiscard]] std::optional<Match> run(const std::vector<Region>& regions) const;

  /// The fraction from 0 to 1 that a word makes lies in this range, which may wrap round.
  struct Window {
    std::uint64_t word;        // counted from the op's first
    int digits;                // how many of its low bits lead the fraction
    std::uint32_t low, width;  // in units of 2^-32

    friend bool operator==(const Window& a, const Window& b) {
      return a.word == b.word && a.digits == b.digits && a.low == b.low && a.width == b.width;
    }
  };

 private:
  /// Calls that take the tensor's first values from the same words.
  struct Filter {
    std::vector<Window> windows;  // the narrowest first
    Guess guess;
    std::vector<Call> calls;
  };

  void add(const Call& call, const Guess& guess, const Statistics& statistics);
  [[nodiscard]] std::optional<Match> confirm(const Filter& filter, State state) const;

  const InputTensor& tensor_;
  const Request& request_;
  std::vector<Filter> filters_;
};

}  // namespace shardrand::identify
