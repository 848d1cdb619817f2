#include "fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "shardrand/generator.hpp"

// A normal is radius * m, where m is a segment's quadratic R cut to 24 bits. The radius and the
// place in the table follow from the seed, so each normal confines R to an interval. With c1 and c2
// guessed near those of the true sine, the intervals confine c0.
namespace shardrand {
namespace {

namespace scalar = detail::scalar;
using Row = detail::Row<std::uint32_t>;

constexpr double unit = 0x1p37;  // R for a sine of 1
constexpr std::uint32_t segment_length = 1 << 17;

struct Observation {
  std::int64_t x, square;
  std::int64_t lowest, highest;  // of R
};

/// Nothing, if no float times `radius` rounds to `magnitude`.
std::optional<Observation> observe(std::uint32_t x, float radius, float magnitude) {
  constexpr std::uint32_t reach = 3;  // in units of the last place
  const std::uint32_t guess = std::max(scalar::to_bits(magnitude / radius), reach);
  std::optional<Observation> seen;
  for (std::uint32_t bits = guess - reach; bits <= guess + reach; ++bits) {
    const float m = scalar::from_bits(bits);
    if (m * radius != magnitude || m > 2) continue;
    if (!seen) {
      seen = {x, scalar::truncated_squares(x) & 0xFFFF, std::llround(std::ceil(m * unit)), 0};
    }
    seen->highest = std::llround(std::ceil(scalar::from_bits(bits + 1) * unit)) - 1;
  }
  return seen;
}

using Observations = std::array<std::vector<Observation>, detail::sine_segments>;

Observations observe_all(const Gpu& gpu, const State& state, const std::vector<float>& normals) {
  const Shape shape{static_cast<std::int64_t>(normals.size())};
  const Draw draw = Generator(gpu, state).draw(Normal{}, DType::float32, shape);
  Observations observations;
  for (std::size_t i = 0; i < normals.size(); ++i) {
    const detail::BlockAndPlace source = detail::plan_of(draw).sections().at(i).block_and_place(i);
    const std::uint32_t* words = source.block.words + (source.place & 2);
    const float radius = scalar::radius<float>(scalar::unit_uniform<float>(Vendor::nvidia, words));
    if (radius == 0) continue;
    const std::uint32_t phase =
        scalar::nvidia_phase(scalar::normal_angle(Vendor::nvidia, words[1]));
    const std::uint32_t position = scalar::sine_position(phase + (source.place % 2 << 23));
    const auto seen = observe(position % segment_length, radius, std::fabs(normals[i]));
    if (!seen) {
      detail::refuse("tensor", "expected torch.randn of this seed, offset and GPU, got ",
                     normals[i], " at element ", i);
    }
    observations[position / segment_length].push_back(*seen);
  }
  return observations;
}

/// c1 and c2 of the parabola through the true sine at three Chebyshev nodes.
detail::Pair<std::int64_t> first_guess(std::uint32_t segment) {
  const double middle = segment_length / 2.0;
  const double spread = middle * std::sqrt(3.0) / 2;
  const auto sine = [&](double x) {
    return unit * std::sin(scalar::pi_high * 0x1p-24 * (segment * segment_length + x + 0.5));
  };
  const double left = sine(middle - spread);
  const double right = sine(middle + spread);
  const double quadratic = (left - 2 * sine(middle) + right) / (2 * spread * spread);
  const double linear = (right - left) / (2 * spread) - 2 * quadratic * middle;
  return {std::llround(linear), std::llround(-quadratic * 0x1p19)};
}

Row fit_segment(std::uint32_t segment, const std::vector<Observation>& observations) {
  constexpr std::int64_t reach = 12;
  const auto [linear, quadratic] = first_guess(segment);
  std::int64_t fitting = 0;
  Row row{};
  for (std::int64_t c1 = linear - reach; c1 <= linear + reach; ++c1) {
    for (std::int64_t c2 = quadratic - reach; c2 <= quadratic + reach; ++c2) {
      std::int64_t lowest = 0;
      std::int64_t highest = INT32_MAX;
      for (const Observation& seen : observations) {
        const std::int64_t rise = c1 * seen.x - c2 * seen.square;
        lowest = std::max(lowest, (seen.lowest - rise + 2047) >> 11);
        highest = std::min(highest, (seen.highest - rise) >> 11);
        if (lowest > highest) break;
      }
      if (lowest > highest) continue;
      fitting += highest - lowest + 1;
      row = {static_cast<std::uint32_t>(lowest), static_cast<std::uint32_t>(c1),
             static_cast<std::uint32_t>(c2)};
    }
  }
  if (fitting != 1) {
    detail::refuse("tensor", "expected one row to fit the ", observations.size(),
                   " values in segment ", segment, ", got ", fitting);
  }
  return row;
}

}  // namespace

detail::SineTable fit_sine_table(const Gpu& gpu, const State& state,
                                 const std::vector<float>& normals) {
  if (gpu.vendor() != Vendor::nvidia) detail::refuse("gpu", "expected an NVIDIA GPU, got ", gpu);
  const Observations observations = observe_all(gpu, state, normals);
  detail::SineTable table{};
  for (std::uint32_t segment = 0; segment < detail::sine_segments; ++segment) {
    table.rows[segment] = fit_segment(segment, observations[segment]);
  }
  return table;
}

}  // namespace shardrand
