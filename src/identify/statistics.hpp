#pragma once

#include <cstdint>
#include <vector>

#include "identify/call.hpp"
#include "io/stored_tensor.hpp"

// What a tensor's values say about their state, before any seed is tried.
namespace shardrand::identify {

/// The tensor to identify.
struct InputTensor : io::StoredTensor {
  /// Refuses a tensor that neither function makes.
  explicit InputTensor(const io::StoredTensor& tensor);

  /// Whether the element at this place in storage is left out of every comparison.
  [[nodiscard]] bool is_zeroed(std::int64_t position) const;

  /// A matrix's few rows of zeros, such as an embedding has at its `padding_idx`.
  std::vector<std::int64_t> zeroed_rows;
};

void to_doubles(DType dtype, const void* elements, std::int64_t count, std::vector<double>& out);
/// In the order in which they are stored.
std::vector<double> read_values(const InputTensor& tensor, std::int64_t first, std::int64_t count);

/// These describe the first million values.
struct Statistics {
  /// Refuses values that neither function makes.
  explicit Statistics(const InputTensor& tensor);

  double count;
  double lowest, highest, mean, deviation, kurtosis;
  /// The narrowest dtype that holds the values. People save bfloat16 as float32.
  DType narrowest;
};

/// One way in which the values may have been made.
struct Guess {
  Function function;
  DType precision;  // float64 takes two words for each value
  /// With the default parameters. A small tensor says little about others, so this is far faster.
  bool is_standard;

  /// That of the function's arithmetic.
  [[nodiscard]] DType real() const {
    return precision == DType::float64 ? DType::float64 : DType::float32;
  }
};

std::vector<Guess> guesses_for(const Statistics& statistics);

/// How far rounding to the dtype can move a number of this magnitude.
double rounding_error(DType dtype, double magnitude);
/// How far a GPU's standard normal can be from ours.
inline constexpr double hardware_error = 2e-5;

}  // namespace shardrand::identify
