#include "identify/witnesses.hpp"

#include <algorithm>
#include <cmath>

namespace shardrand::identify {
namespace {

/// Fewer than any GPU's wave.
constexpr std::int64_t first_values = 1024;
constexpr std::size_t most_extremes = 32;
constexpr std::size_t most_filters = 8;

constexpr double turn = 6.283185307179586;
constexpr double largest_radius = 8.6;
/// Statistics of the tensor are trusted to this many standard errors.
constexpr double trusted_errors = 5.5;
/// The error of `standard_value`, which serves both vendors.
constexpr double approximation_error = 1e-3;

/// Makes one word lie between two fractions of 2^32.
void narrow(WordFilter& filter, unsigned word, double low, double high) {
  constexpr double spare = 0x1p-20;  // a double mixes another word into this one's low bits
  if (high - low + 2 * spare >= 1) return;
  filter.low.words[word] = static_cast<std::uint32_t>(std::llround((low - spare) * 0x1p32));
  filter.span.words[word] = static_cast<std::uint32_t>((high - low + 2 * spare) * 0x1p32);
}

}  // namespace

Witnesses::Witnesses(const InputTensor& tensor, const Statistics& statistics, const Guess& guess,
                     const Strides& strides)
    : statistics_(statistics),
      guess_(guess),
      strides_(detail::dense_strides(tensor.shape, strides)) {
  const double magnitude = std::max(-statistics.lowest, statistics.highest);
  // Scaling and shifting after the draw rounds twice more.
  const double before = guess.is_standard ? 0 : 2 * (statistics.highest - statistics.lowest);
  error_ = rounding_error(guess.precision, magnitude + before);

  std::int64_t count = first_values;
  for (const std::int64_t row : tensor.zeroed_rows) {
    if (row * tensor.shape[1] < count) count += tensor.shape[1];
  }
  count = std::min(numel(tensor.shape), count);
  for (std::int64_t position = 0; position < count; ++position) add(tensor, position);
  std::vector<Witness> rising = std::move(witnesses_);
  std::stable_sort(rising.begin(), rising.end(),
                   [](const Witness& a, const Witness& b) { return a.value < b.value; });
  witnesses_.clear();
  for (std::size_t i = 0; i < std::min(rising.size(), most_extremes); ++i) {
    witnesses_.push_back(rising[i % 2 == 0 ? rising.size() - 1 - i / 2 : i / 2]);
  }
}

void Witnesses::add(const InputTensor& tensor, std::int64_t position) {
  std::int64_t number = 0;
  std::int64_t address = 0;
  for (int dim = 0; dim < tensor.shape.size(); ++dim) {
    const std::int64_t coordinate = position / strides_[dim] % tensor.shape[dim];
    number = number * tensor.shape[dim] + coordinate;
    address += coordinate * tensor.strides[dim];
  }
  if (tensor.is_zeroed(address)) return;
  const double value = read_values(tensor, address, 1)[0];
  // A uniform that rounds to its upper bound becomes its lower one.
  const bool may_have_wrapped =
      guess_.function == Function::rand && value == (guess_.is_standard ? 0 : statistics_.lowest);
  if (std::abs(value) < 1e300 && !may_have_wrapped) witnesses_.push_back({number, value});
}

Witnesses Witnesses::spread_over(const InputTensor& tensor) const {
  constexpr std::int64_t added = 32;
  Witnesses more = *this;
  const std::int64_t last = numel(tensor.shape) - 1;
  for (std::int64_t i = 0; i < added; ++i) more.add(tensor, last - last / added * i);
  return more;
}

bool Witnesses::are_plenty() const { return size() >= most_extremes; }

double Witnesses::bits() const {
  const bool is_normal = guess_.function == Function::randn;
  const double any_scale =
      is_normal ? statistics_.deviation : statistics_.highest - statistics_.lowest;
  const double scale = guess_.is_standard ? 1 : any_scale;
  // No value is likelier than one in the middle. Two witnesses go to find a scale and a shift.
  const double width = is_normal ? std::sqrt(turn) * scale : scale;
  const double window =
      (guess_.is_standard ? 2 : 4) * (error_ + (is_normal ? hardware_error * scale : 0));
  const double free = static_cast<double>(size()) - (guess_.is_standard ? 0 : 2);
  if (free <= 0 || !(width > window) || !(window > 0)) return 0;
  if (!guess_.is_standard && witnesses_[0].value == witnesses_[1].value) return 0;
  return free * std::log2(width / window);
}

Located Witnesses::locate(const Draw& draw) const {
  const detail::Plan& plan = detail::plan_of(draw);
  Located located{{}, 0};
  located.words.reserve(size());
  for (const Witness& witness : witnesses_) {
    const auto index = plan.selection().index_of(static_cast<detail::Index>(witness.number));
    const detail::Section section = plan.sections().at(index);
    const detail::Index iteration = section.iteration_of(index);
    const auto where =
        section.mapping.slot_and_place_of(detail::low_half(index - section.start_of(iteration)));
    const Block counter = section.mapping.counter(section.state.offset, iteration, where.slot);
    const std::uint64_t block = detail::join(counter[1], counter[0]);
    if (located.words.empty()) located.first_block = block;
    located.words.push_back({counter[2], where.place, block - located.first_block});
  }
  return located;
}

/// Where the standard uniform or normal lies that became this value.
Witnesses::Interval Witnesses::unscaled(double value) const {
  const bool is_normal = guess_.function == Function::randn;
  const double hardware = is_normal ? hardware_error : 0;
  if (guess_.is_standard) return {value - error_ - hardware, value + error_ + hardware};
  const double n = statistics_.count;
  if (!is_normal) {
    // The lowest and highest of n uniforms lie at most this far from 0 and 1.
    const double gap = 1 - std::pow(1e-7, 1 / (n - 1));
    const double range = statistics_.highest - statistics_.lowest;
    const double share = (value - statistics_.lowest) / range;
    const double error = 3 * error_ / range;
    return {share * (1 - gap) - error, share + (1 - share) * gap + error};
  }
  // The deviation of n standard normals is at least this, by Wilson and Hilferty's approximation.
  const double variance = 2 / (9 * (n - 1));
  const double root = std::max(0.0, 1 - variance - trusted_errors * std::sqrt(variance));
  const double least_deviation = std::sqrt(root * root * root * (n - 1) / n);
  const double distance = (std::abs(value - statistics_.mean) - 2 * error_) /
                          (statistics_.deviation + error_) * least_deviation;
  const double least = distance - trusted_errors / std::sqrt(n) - hardware;
  return value > statistics_.mean ? Interval{least, largest_radius}
                                  : Interval{-largest_radius, -least};
}

WordFilter Witnesses::filter(const Words& words, Interval value) const {
  WordFilter filter{words.subsequence, words.block, {}, {{~0U, ~0U, ~0U, ~0U}}};
  const bool is_wide = guess_.precision == DType::float64;
  if (guess_.function == Function::rand) {
    narrow(filter, is_wide ? 2 * words.place + 1 : words.place, std::clamp(value.low, 0.0, 1.0),
           std::clamp(value.high, 0.0, 1.0));
    return filter;
  }
  // A normal is a radius times a sine or cosine, so a large one needs both to be large.
  const double least = std::min(std::max(value.low, -value.high), largest_radius);
  if (least <= 0) return filter;
  const unsigned radius_word = is_wide ? 1 : words.place / 2 * 2;
  narrow(filter, radius_word, 0, std::exp(-least * least / 2) * (1 + 0x1p-20));
  const double peak = (words.place % 2 == 0 ? 0.25 : 0) + (value.low > 0 ? 0 : 0.5);
  const double reach = std::acos(least / largest_radius) / turn;
  narrow(filter, is_wide ? 3 : radius_word + 1, peak - reach, peak + reach);
  return filter;
}

std::vector<WordFilter> Witnesses::filters(const std::vector<Words>& words) const {
  std::vector<WordFilter> filters;
  filters.reserve(size());
  for (std::size_t i = 0; i < size(); ++i) {
    filters.push_back(filter(words[i], unscaled(witnesses_[i].value)));
  }
  std::stable_sort(filters.begin(), filters.end(), [](const WordFilter& a, const WordFilter& b) {
    return pass_rate(a) < pass_rate(b);
  });
  while (filters.size() > most_filters || (filters.size() > 1 && pass_rate(filters.back()) > 0.9)) {
    filters.pop_back();
  }
  return filters;
}

double Witnesses::standard_value(const Words& words, Candidate candidate) const {
  const Block block = philox(candidate.seed, words.subsequence, candidate.block + words.block);
  const auto unit = [&](unsigned number) {
    namespace scalar = detail::scalar;
    return guess_.precision == DType::float64
               ? scalar::unit_uniform<double>(Vendor::nvidia, block.words + std::size_t{2} * number)
               : scalar::unit_uniform<float>(Vendor::nvidia, block.words + number);
  };
  if (guess_.function == Function::rand) return unit(words.place);
  const unsigned pair = words.place / 2 * 2;
  const double angle = turn * unit(pair + 1);
  return std::sqrt(-2 * std::log(unit(pair))) *
         (words.place % 2 == 0 ? std::sin(angle) : std::cos(angle));
}

bool Witnesses::agree_with(const std::vector<Words>& words, Candidate candidate) const {
  double scale = 1;
  double shift = 0;
  if (!guess_.is_standard) {
    const double highest = standard_value(words[0], candidate);
    const double lowest = standard_value(words[1], candidate);
    if (highest <= lowest) return false;
    scale = (witnesses_[0].value - witnesses_[1].value) / (highest - lowest);
    shift = witnesses_[1].value - scale * lowest;
  }
  // Values beyond the two that fix the line, which only `spread_over` adds, magnify their errors.
  const double errors = size() > most_extremes ? 6 : 2;
  const double allowed = errors * (error_ + approximation_error * scale);
  for (std::size_t i = guess_.is_standard ? 0 : 2; i < size(); ++i) {
    const double expected = shift + scale * standard_value(words[i], candidate);
    if (!(std::abs(witnesses_[i].value - expected) <= allowed)) return false;
  }
  return true;
}

double pass_rate(const WordFilter& filter) {
  double rate = 1;
  for (const std::uint32_t span : filter.span.words) rate *= (span + 1.0) * 0x1p-32;
  return rate;
}

}  // namespace shardrand::identify
