#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "identify/statistics.hpp"
#include "identify/word_filter.hpp"

// A few of a tensor's values, against which candidates are tested in place of all of them.
namespace shardrand::identify {

using detail::Candidate;
using detail::WordFilter;

struct Witness {
  std::int64_t number;  // row-major
  double value;
};

/// Which Philox words make a value.
struct Words {
  std::uint32_t subsequence, place;
  std::uint64_t block;  // counted from the first witness's, modulo 2^64

  friend bool operator<(const Words& a, const Words& b) {
    return std::tie(a.subsequence, a.place, a.block) < std::tie(b.subsequence, b.place, b.block);
  }
};

/// Where a draw takes its witnesses from. A candidate's block is that of the first witness.
struct Located {
  std::vector<Words> words;
  std::uint64_t first_block;
};

class Witnesses {
 public:
  /// The extremes among the first values that an op with these strides draws. Those come from the
  /// same words on every GPU, and the extremes leave their words the least room.
  Witnesses(const InputTensor& tensor, const Statistics& statistics, const Guess& guess,
            const Strides& strides);

  /// With more from all over the tensor, which tell GPUs apart.
  [[nodiscard]] Witnesses spread_over(const InputTensor& tensor) const;

  [[nodiscard]] const Guess& guess() const { return guess_; }
  [[nodiscard]] std::size_t size() const { return witnesses_.size(); }
  /// Whether the tensor had more values to choose them from.
  [[nodiscard]] bool are_plenty() const;
  /// A wrong candidate comes close to all of them once in 2 to this power.
  [[nodiscard]] double bits() const;

  [[nodiscard]] Located locate(const Draw& draw) const;
  /// The right candidate passes them, but for once in some millions. The strictest comes first.
  [[nodiscard]] std::vector<WordFilter> filters(const std::vector<Words>& words) const;
  /// Whether the candidate gives their values, after any one scale and shift that the guess allows.
  [[nodiscard]] bool agree_with(const std::vector<Words>& words, Candidate candidate) const;

 private:
  struct Interval {
    double low, high;
  };

  void add(const InputTensor& tensor, std::int64_t position);
  [[nodiscard]] Interval unscaled(double value) const;
  [[nodiscard]] WordFilter filter(const Words& words, Interval value) const;
  [[nodiscard]] double standard_value(const Words& words, Candidate candidate) const;

  Statistics statistics_;
  Guess guess_;
  Strides strides_;
  double error_;                    // of any value, from rounding
  std::vector<Witness> witnesses_;  // the highest, the lowest, then the others
};

/// The share of wrong candidates that pass.
double pass_rate(const WordFilter& filter);

}  // namespace shardrand::identify
