#include "identify/confirm.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <vector>

#include "runtime/chunks.hpp"
#include "shardrand/cpu.hpp"

namespace shardrand::identify {
namespace {

constexpr std::int64_t chunk_size = 1 << 20;

/// In the order in which `tensor` is stored.
std::vector<double> values_of(const Call& call, const runtime::Chunks& chunk,
                              const InputTensor& tensor, int threads) {
  std::vector<std::byte> elements(static_cast<std::size_t>(chunk.size()) * size_of(call.dtype));
  const auto fill_from = [&](const auto& whole) {
    const auto part = whole.slice(chunk.box());
    fill(Cpu{threads}, part,
         {elements.data(), call.dtype, part.shape(),
          detail::dense_strides(part.shape(), tensor.strides)});
  };
  call.host ? fill_from(host_draw_of(call)) : fill_from(draw_of(call));
  std::vector<double> values;
  to_doubles(call.dtype, elements.data(), chunk.size(), values);
  for (std::int64_t i = 0; !tensor.zeroed_rows.empty() && i < chunk.size(); ++i) {
    if (tensor.is_zeroed(chunk.first() + i)) values[static_cast<std::size_t>(i)] = 0;
  }
  return values;
}

/// Whether it is random, and its parameters fit its dtype.
bool is_drawable(const Call& call) {
  const auto [first, second] = call.parameters;
  if (second <= (call.function == Function::rand ? first : 0)) return false;
  try {
    call.host ? static_cast<void>(host_draw_of(call)) : static_cast<void>(draw_of(call));
    return true;
  } catch (const Error&) {
    return false;
  }
}

double rounded(double number, int digits) {
  char text[32];
  const char* end =
      std::to_chars(text, std::end(text), number, std::chars_format::scientific, digits - 1).ptr;
  std::from_chars(text, end, number);
  return number;
}

/// The numbers within `reach` of an estimate that a program is likely to have used, likeliest
/// first, and one for each that the dtype `real` tells apart.
std::vector<double> likely_numbers(double estimate, double reach, DType real) {
  std::vector<double> numbers;
  const auto held = [=](double x) { return detail::stored_as<double>(real, x); };
  const auto offer = [&](double x) {
    const auto is_same = [&](double other) { return held(other) == held(x); };
    if (std::abs(x - estimate) <= reach && std::abs(x) <= detail::facts(real).largest &&
        std::none_of(numbers.begin(), numbers.end(), is_same)) {
      numbers.push_back(x);
    }
  };
  offer(0);
  for (int digits = 1; digits <= 3; ++digits) offer(rounded(estimate, digits));
  // The scales of torch.nn.init are roots of these over a whole number.
  for (const double top : {1, 2, 3, 6}) {
    const double bottom = std::round(top / (estimate * estimate));
    if (bottom >= 1 && bottom < 1e9) offer(std::copysign(std::sqrt(top / bottom), estimate));
  }
  for (int digits = 4; digits <= 17; ++digits) offer(rounded(estimate, digits));
  for (const double steps : {1, -1, 2, -2, 3, -3, 4, -4}) {
    offer(estimate + steps * std::ldexp(estimate, -detail::facts(real).digits));
  }
  return numbers;
}

}  // namespace

/// The tensor is near `shift + scale * standard values`.
struct Confirmer::Fit {
  double shift, scale;
  double uncertainty;  // of either

  [[nodiscard]] Parameters parameters(Function function) const {
    return {shift, function == Function::rand ? shift + scale : scale};
  }
};

struct Confirmer::Tolerance {
  double absolute = 0, relative = 0;
  double period = 0;  // a uniform that rounds to its upper bound becomes its lower one
};

Confirmer::Fit Confirmer::fit(Call call) const {
  if (guess_.is_standard) return {0, 1, 0};
  // The CPU's generator may take other words for another dtype.
  if (!call.host) call.dtype = guess_.real();
  runtime::Chunks chunk(tensor_.shape, tensor_.strides, 1 << 16);
  chunk.next();
  const std::vector<double> standard = values_of(call, chunk, tensor_, 1);
  const std::vector<double> stored = read_values(tensor_, 0, chunk.size());
  const auto is_zeroed = [&](std::size_t i) {
    return tensor_.is_zeroed(static_cast<std::int64_t>(i));
  };
  double lowest = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (!is_zeroed(i)) lowest = std::min(lowest, stored[i]);
  }

  // Least squares. A second round, on what the first leaves, makes up for its rounding.
  Fit fit{0, 0, 0};
  for (int round = 0; round < 2; ++round) {
    double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (is_zeroed(i)) continue;
      if (call.function == Function::rand && stored[i] == lowest && standard[i] > 0.5) continue;
      const double rest = std::fma(-fit.scale, standard[i], stored[i]) - fit.shift;
      n += 1, x += standard[i], xx += standard[i] * standard[i];
      y += rest, xy += standard[i] * rest, yy += rest * rest;
    }
    const double slope = (n * xy - x * y) / (n * xx - x * x);
    fit = {fit.shift + (y - slope * x) / n, fit.scale + slope, 12 * std::sqrt(yy) / n};
  }
  return fit;
}

Confirmer::Tolerance Confirmer::tolerance_for(const Fit& fit) const {
  constexpr double roundings = 4;
  const bool is_normal = guess_.function == Function::randn;
  return {roundings * rounding_error(guess_.precision, std::abs(fit.shift) + fit.scale) +
              (is_normal ? hardware_error * fit.scale : 0),
          std::ldexp(roundings, -detail::facts(guess_.precision).digits),
          is_normal ? 0 : fit.scale};
}

std::optional<double> Confirmer::largest_error(const Call& call, const Tolerance& tolerance,
                                               std::int64_t most) const {
  const auto size = static_cast<double>(numel(tensor_.shape));
  double largest = 0;
  for (runtime::Chunks chunk(tensor_.shape, tensor_.strides, std::min(most, chunk_size));
       chunk.next();) {
    std::vector<double> drawn = values_of(call, chunk, tensor_, request_.threads);
    if (call.dtype != guess_.precision) {
      for (double& x : drawn) x = detail::stored_as<double>(guess_.precision, x);
    }
    const std::vector<double> stored = read_values(tensor_, chunk.first(), chunk.size());
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (drawn[i] == stored[i]) continue;
      const double error = std::abs(drawn[i] - stored[i]);
      const double allowed = tolerance.absolute + tolerance.relative * std::abs(drawn[i]);
      if (!(error <= allowed || std::abs(error - tolerance.period) <= allowed)) return std::nullopt;
      largest = std::max(largest, error);
    }
    if (most < chunk_size) break;
    request_.progress("the comparison", static_cast<double>(chunk.first() + chunk.size()) / size);
  }
  return largest;
}

bool Confirmer::is_exact(const Call& call) const {
  return is_drawable(call) && largest_error(call, {}, 64) && largest_error(call, {}, 4096) &&
         largest_error(call, {}, INT64_MAX);
}

double Confirmer::bisected_std(Call call) const {
  runtime::Chunks chunk(tensor_.shape, tensor_.strides, chunk_size);
  chunk.next();
  const std::vector<double> stored = read_values(tensor_, 0, chunk.size());
  auto& [mean, deviation] = call.parameters;
  double low = deviation * 0.99;
  double high = deviation * 1.01;
  for (int step = 0; step < std::numeric_limits<float>::digits; ++step) {
    deviation = detail::stored_as<double>(DType::float32, (low + high) / 2);
    const std::vector<double> drawn = values_of(call, chunk, tensor_, request_.threads);
    const auto [ours, theirs] = std::mismatch(drawn.begin(), drawn.end(), stored.begin());
    if (ours == drawn.end()) break;
    (std::abs(*ours - mean) > std::abs(*theirs - mean) ? high : low) = deviation;
  }
  return deviation;
}

std::optional<Confirmed> Confirmer::exact(Call call) const {
  const Fit fitted = fit(call);
  const Parameters estimate = fitted.parameters(call.function);
  const double reach = guess_.is_standard ? 0 : tolerance_for(fitted).absolute;
  // A 16-bit tensor may also be a cast of float32, whose uniforms keep their bounds unrounded.
  std::vector<DType> dtypes{guess_.precision};
  if (call.function == Function::rand && guess_.real() != dtypes[0])
    dtypes.push_back(guess_.real());
  if (call.host) dtypes = {call.dtype};
  for (const DType dtype : dtypes) {
    call.dtype = dtype;
    const DType real = call.function == Function::rand ? dtype : guess_.real();
    for (const double first : likely_numbers(estimate.first, reach, real)) {
      for (const double second : likely_numbers(estimate.second, reach, real)) {
        call.parameters = {first, second};
        if (is_exact(call)) return Confirmed{call.parameters, dtype, 0};
      }
    }
  }
  const std::vector<double> means = likely_numbers(estimate.first, reach, guess_.real());
  const bool hides_std = call.function == Function::randn && size_of(guess_.precision) == 2;
  if (!hides_std || guess_.is_standard || means.empty()) return std::nullopt;
  call.parameters = {means[0], estimate.second};
  if (is_drawable(call)) call.parameters.second = bisected_std(call);
  return is_exact(call) ? std::optional(Confirmed{call.parameters, call.dtype, 0}) : std::nullopt;
}

std::optional<Confirmed> Confirmer::close(Call call) const {
  const Fit fitted = fit(call);
  const Parameters estimate = fitted.parameters(call.function);
  const Tolerance tolerance = tolerance_for(fitted);
  const double noise = 4 * rounding_error(guess_.real(), std::abs(fitted.shift) + fitted.scale);
  const double reach = std::min(fitted.uncertainty + noise, tolerance.absolute / 8);
  const auto firsts = likely_numbers(estimate.first, reach, guess_.real());
  const auto seconds = likely_numbers(estimate.second, reach, guess_.real());
  if (firsts.empty() || seconds.empty()) return std::nullopt;
  call.parameters = {firsts[0], seconds[0]};
  if (!is_drawable(call)) return std::nullopt;
  const std::optional<double> error = largest_error(call, tolerance, INT64_MAX);
  return error ? std::optional(Confirmed{call.parameters, call.dtype, *error}) : std::nullopt;
}

}  // namespace shardrand::identify
