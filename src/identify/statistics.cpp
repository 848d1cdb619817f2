#include "identify/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "shardrand/detail/values/convert.hpp"

namespace shardrand::identify {
namespace {

using detail::refuse;

constexpr std::int64_t most_examined = 1 << 20;

void require_candidate(const io::StoredTensor& tensor) {
  const detail::Family family = detail::facts(tensor.dtype).family;
  if (family != detail::Family::floating) {
    refuse("tensor", "expected the real floats of rand or randn, got ", tensor.dtype,
           family == detail::Family::complex ? "; try torch.view_as_real of it" : "");
  }
  if (numel(tensor.shape) == 0) {
    refuse("tensor", "expected some values, got an empty tensor of shape ", tensor.shape);
  }
}

DType narrowest_for(const std::vector<double>& values, DType stored) {
  // A few values may fit a narrower dtype by chance.
  if (values.size() < 8 && size_of(stored) == 2) return stored;
  for (const DType dtype : {DType::bfloat16, DType::float16, DType::float32}) {
    const double largest = detail::facts(dtype).largest;
    const auto fits = [=](double x) {
      return std::abs(x) <= largest && detail::stored_as<double>(dtype, x) == x;
    };
    if (dtype == stored || std::all_of(values.begin(), values.end(), fits)) return dtype;
  }
  return stored;
}

}  // namespace

void to_doubles(DType dtype, const void* elements, std::int64_t count, std::vector<double>& out) {
  out.resize(static_cast<std::size_t>(count));
  detail::visit_element_type(dtype, [&](auto tag) {
    using Element = typename decltype(tag)::Type;
    if constexpr (!std::is_integral_v<Element>) {
      const auto* const first = static_cast<const Element*>(elements);
      std::transform(first, first + count, out.begin(),
                     [](Element x) { return detail::number_cast<double>(x); });
    }
  });
}

std::vector<double> read_values(const InputTensor& tensor, std::int64_t first, std::int64_t count) {
  std::vector<std::byte> elements(static_cast<std::size_t>(count) * size_of(tensor.dtype));
  tensor.read(first, count, elements.data());
  std::vector<double> values;
  to_doubles(tensor.dtype, elements.data(), count, values);
  return values;
}

InputTensor::InputTensor(const io::StoredTensor& tensor) : io::StoredTensor(tensor) {
  require_candidate(tensor);
  if (shape.size() != 2 || shape[0] > most_examined || shape[1] < 2 || strides[1] != 1) return;
  constexpr std::size_t most_rows = 8;
  const auto is_zero = [](double x) { return x == 0; };
  for (std::int64_t row = 0; row < shape[0] && zeroed_rows.size() <= most_rows; ++row) {
    if (!is_zero(read_values(*this, row * shape[1], 1)[0]) || shape[1] > most_examined) continue;
    const std::vector<double> values = read_values(*this, row * shape[1], shape[1]);
    if (std::all_of(values.begin(), values.end(), is_zero)) zeroed_rows.push_back(row);
  }
  if (zeroed_rows.size() > std::min(most_rows, static_cast<std::size_t>(shape[0] / 2)))
    zeroed_rows.clear();
}

bool InputTensor::is_zeroed(std::int64_t position) const {
  return !zeroed_rows.empty() &&
         std::binary_search(zeroed_rows.begin(), zeroed_rows.end(), position / shape[1]);
}

Statistics::Statistics(const InputTensor& tensor) {
  std::vector<double> values;
  std::int64_t position = 0;
  for (const double x : read_values(tensor, 0, std::min(numel(tensor.shape), most_examined))) {
    if (!tensor.is_zeroed(position++)) values.push_back(x);
  }
  if (values.empty()) refuse("tensor", "expected random values, got zeros in the first ", position);
  const auto odd =
      std::count_if(values.begin(), values.end(), [](double x) { return !(std::abs(x) < 1e300); });
  if (odd > 0) {
    refuse("tensor", "expected finite values, got NaN or infinity in ", odd, " of the first ",
           values.size());
  }
  count = static_cast<double>(values.size());
  lowest = *std::min_element(values.begin(), values.end());
  highest = *std::max_element(values.begin(), values.end());
  if (lowest == highest && values.size() > 1) {
    refuse("tensor", "expected random values, got the constant ", lowest, " in the first ",
           values.size());
  }
  narrowest = narrowest_for(values, tensor.dtype);

  mean = 0;
  for (const double x : values) mean += x / count;
  const double unit = values.size() > 1 ? highest - lowest : 1;  // keeps the powers in range
  double second = 0;
  double fourth = 0;
  for (const double x : values) {
    const double square = (x - mean) / unit * ((x - mean) / unit);
    second += square / count;
    fourth += square * square / count;
  }
  deviation = std::sqrt(second) * unit;
  kurtosis = second > 0 ? fourth / (second * second) : 0;
}

std::vector<Guess> guesses_for(const Statistics& statistics) {
  // Kurtosis is 1.8 for uniforms and 3 for normals. The margins are many standard errors.
  const double noise = 1 / std::sqrt(statistics.count);
  const bool may_be_uniform = statistics.kurtosis < std::max(2.3, 1.9 + 12 * noise);
  const bool may_be_normal = statistics.kurtosis >= std::min(2.3, 2.9 - 20 * noise);
  const bool is_small = statistics.count < 1024;
  const bool in_unit_range = statistics.lowest >= 0 && statistics.highest <= 1;
  const bool near_standard_normal =
      std::abs(statistics.mean) < 6 * noise && std::abs(statistics.deviation - 1) < 6 * noise;

  std::vector<DType> precisions{statistics.narrowest};
  // Floats may have been widened first, and scaled afterwards.
  if (statistics.narrowest == DType::float64) precisions.push_back(DType::float32);
  std::vector<Guess> guesses;
  if (is_small && may_be_uniform && in_unit_range) {
    guesses.push_back({Function::rand, statistics.narrowest, true});
  }
  if (is_small && may_be_normal && near_standard_normal) {
    guesses.push_back({Function::randn, statistics.narrowest, true});
  }
  for (const DType precision : precisions) {
    if (may_be_uniform) guesses.push_back({Function::rand, precision, false});
    if (may_be_normal) guesses.push_back({Function::randn, precision, false});
  }
  return guesses;
}

double rounding_error(DType dtype, double magnitude) {
  // Any 16-bit tensor may have been through float16, whose small numbers are evenly spaced.
  const double subnormal_step = size_of(dtype) == 2 && magnitude > 0x1p-24 ? 0x1p-25 : 0;
  return std::ldexp(magnitude, -detail::facts(dtype).digits) + subnormal_step;
}

}  // namespace shardrand::identify
