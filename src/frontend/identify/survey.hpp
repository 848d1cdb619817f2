#pragma once

#include <cstdint>
#include <vector>

#include "frontend/identify/call.hpp"
#include "frontend/stored_tensor.hpp"

// What a tensor's values say about their origin, before any seed is tried.
namespace shardrand::frontend::identify {

/// The tensor to identify.
struct Specimen : StoredTensor {
  /// Refuses a tensor that neither sampler makes.
  explicit Specimen(const StoredTensor& tensor);

  /// Whether the element at this place in storage is left out of every comparison.
  [[nodiscard]] bool is_zeroed(std::int64_t position) const;

  /// A matrix's few rows of zeros, such as an embedding has at its `padding_idx`.
  std::vector<std::int64_t> zeroed_rows;
};

void to_doubles(DType dtype, const void* elements, std::int64_t count, std::vector<double>& out);
/// In the order in which they are stored.
std::vector<double> read_values(const Specimen& tensor, std::int64_t first, std::int64_t count);

/// Of the first million values.
struct Survey {
  /// Refuses values that neither sampler makes.
  explicit Survey(const Specimen& tensor);

  double count;
  double lowest, highest, mean, deviation, kurtosis;
  /// The narrowest dtype that holds the values. People save bfloat16 as float32.
  DType narrowest;
};

/// One way in which the values may have been made.
struct Guess {
  Sampler sampler;
  DType precision;  // float64 takes two words for each value
  /// With the default parameters. A small tensor says little about others, so this is far faster.
  bool is_standard;

  /// That of the sampler's arithmetic.
  [[nodiscard]] DType real() const {
    return precision == DType::float64 ? DType::float64 : DType::float32;
  }
};

std::vector<Guess> guesses_for(const Survey& survey);

/// How far rounding to the dtype can move a number of this magnitude.
double rounding_error(DType dtype, double magnitude);
/// How far a GPU's standard normal can be from ours.
inline constexpr double hardware_error = 2e-5;

}  // namespace shardrand::frontend::identify
