#include "identify/host_search.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/parallel.hpp"
#include "identify/confirm.hpp"
#include "identify/regions.hpp"
#include "runtime/exactness.hpp"

namespace shardrand::identify {
namespace {

namespace host = detail::host;
using detail::Index;
using Window = HostSearch::Window;

/// The windows of one filter lie within about this many words.
constexpr Index most_words = 256;
/// Seeding takes as long as trying this many offsets, each of which takes about a nanosecond.
constexpr double seeding_cost = 1024;

/// The values of the tensor that an op with these strides draws first, before any scale and shift.
class StandardValues {
 public:
  /// A value is within `error` of the true one, once that is scaled by up to 1 + `stretch`.
  struct Estimate {
    double value, error;
  };

  StandardValues(const InputTensor& tensor, const Statistics& statistics, const Guess& guess,
                 const Strides& strides)
      : tensor_(tensor), strides_(strides), precision_(guess.precision) {
    if (guess.is_standard) return;
    if (guess.function == Function::rand) {
      shift_ = statistics.lowest;
      scale_ = statistics.highest - statistics.lowest;
      error_ = 20 / statistics.count;
    } else {
      shift_ = statistics.mean;
      scale_ = statistics.deviation;
      error_ = 5 / std::sqrt(statistics.count);
      stretch_ = error_;
    }
  }

  [[nodiscard]] double stretch() const { return stretch_; }

  /// Nothing for an element of a row of zeros.
  [[nodiscard]] std::optional<Estimate> at(Index index) const {
    std::int64_t position = 0;
    for (int dim = 0; dim < strides_.size(); ++dim) {
      position += static_cast<std::int64_t>(index) / strides_[dim] % tensor_.shape[dim] *
                  tensor_.strides[dim];
    }
    if (tensor_.is_zeroed(position)) return std::nullopt;
    const double value = read_values(tensor_, position, 1)[0];
    const double rounding = 4 * rounding_error(precision_, std::abs(value) + scale_) / scale_;
    return Estimate{(value - shift_) / scale_, error_ + rounding + hardware_error};
  }

 private:
  const InputTensor& tensor_;
  Strides strides_;
  DType precision_;
  double shift_ = 0, scale_ = 1, error_ = 0, stretch_ = 0;
};

std::vector<Window> windows_of(const host::Plan& plan, const StandardValues& values) {
  const host::Sampler& sampler = plan.sampler;
  std::vector<Window> windows;
  const auto add = [&](Index word, double low, double high) {
    const int digits = sampler.digits - 32 * static_cast<int>(sampler.words - 1);
    low -= std::ldexp(1, -digits);
    if (!(high - low < 1)) return;
    windows.push_back({word, digits, static_cast<std::uint32_t>(std::llround(low * 0x1p32)),
                       static_cast<std::uint32_t>((high - low) * 0x1p32)});
  };
  const Index half = sampler.batch() / 2;
  for (const host::Section& section : {plan.body, plan.tail}) {
    for (Index index = section.begin; index + half < section.end; ++index) {
      const Index word = section.first_word + (index - section.begin) * sampler.words;
      const Index other_word = word + half * sampler.words;
      if (!windows.empty() && other_word >= windows[0].word + most_words) break;
      if (half > 0 && (index - section.begin) % (2 * half) >= half) continue;
      const auto first = values.at(index);
      const auto second = values.at(index + half);
      if (!first || !second) continue;
      if (half == 0) {
        add(word, first->value - first->error, first->value + first->error);
        continue;
      }
      // The two values are a cosine and a sine. A pair takes its angle first, and a batch its
      // radii.
      const double radius = std::hypot(first->value, second->value);
      const double error = std::hypot(first->error, second->error);
      const auto fraction = [](double r) { return -std::expm1(-r * r / 2); };
      add(half == 1 ? other_word : word,
          fraction(std::max(radius - error, 0.0) / (1 + values.stretch())),
          fraction((radius + error) * (1 + values.stretch())));
      if (radius <= error) continue;
      const double turn = std::atan2(second->value, first->value) / host::plain::two_pi;
      const double slack = std::asin(error / radius) / host::plain::two_pi;
      add(half == 1 ? word : other_word, turn - slack, turn + slack);
    }
  }
  std::stable_sort(windows.begin(), windows.end(),
                   [](const Window& a, const Window& b) { return a.width < b.width; });
  return windows;
}

/// The candidates of a region whose words fit all the windows.
std::vector<State> survivors(const std::vector<Window>& windows, const Region& region) {
  const auto is_earlier = [](const Window& a, const Window& b) { return a.word < b.word; };
  const auto [earliest, latest] = std::minmax_element(windows.begin(), windows.end(), is_earlier);
  const Index first_word = earliest->word;
  const Index span = latest->word - first_word;
  std::vector<State> found;
  std::vector<std::uint32_t> words(span + host::tile_words);
  for (std::uint64_t step = 0; step <= region.seeds.last - region.seeds.first; ++step) {
    const std::uint64_t seed = region.seeds.first + step;
    host::WordStream stream(host::Twister::seeded(static_cast<std::uint32_t>(seed)),
                            host::plain::twister_passes);
    const auto read = [&](Index count, std::uint32_t* to) {
      const std::uint32_t* untempered = stream.take(count);
      for (Index i = 0; i < count; ++i) to[i] = host::plain::tempered(untempered[i]);
    };
    stream.seek(region.offsets.first + first_word);
    read(span, words.data());
    for (Index offset = region.offsets.first; offset <= region.offsets.last;) {
      const Index count = std::min<Index>(host::tile_words, region.offsets.last - offset + 1);
      read(count, words.data() + span);
      for (Index i = 0; i < count; ++i) {
        const auto fits = [&](const Window& window) {
          return (words[i + window.word - first_word] << (32 - window.digits)) - window.low <=
                 window.width;
        };
        if (fits(windows[0]) && std::all_of(windows.begin(), windows.end(), fits)) {
          found.push_back({seed, offset + i});
        }
      }
      std::copy_n(words.data() + count, span, words.data());
      offset += count;
    }
  }
  return found;
}

double cost_of_one_seed(io::Span offsets) {
  constexpr double jump_cost = 1 << 20;
  return seeding_cost + std::min(static_cast<double>(offsets.first) / 4, jump_cost) +
         size_of(offsets);
}

/// The first `count` numbers of a span, but at least one.
io::Span first_of(io::Span span, double count) {
  if (count >= size_of(span)) return span;
  return {span.first, span.first + static_cast<std::uint64_t>(std::max(count, 1.0)) - 1};
}

/// Cuts the next piece of some milliseconds off what is left of a region. False after the last.
bool next_piece(const Region& region, std::optional<Region>& piece) {
  constexpr double cost = 1 << 23;
  Region rest = region;
  if (piece && piece->offsets.last < region.offsets.last) {
    rest.seeds.first = piece->seeds.first;
    rest.offsets.first = piece->offsets.last + 1;
  } else if (piece) {
    if (piece->seeds.last == region.seeds.last) return false;
    rest.seeds.first = piece->seeds.last + 1;
  }
  piece = {first_of(rest.seeds, cost / cost_of_one_seed(region.offsets)),
           first_of(rest.offsets, cost)};
  return true;
}

}  // namespace

HostSearch::HostSearch(const InputTensor& tensor, const Statistics& statistics,
                       const std::vector<Strides>& orders, const Request& request)
    : tensor_(tensor), request_(request) {
  if (request.gpu || request.sharding) return;
  for (const Strides& strides : orders) {
    for (const Guess& guess : guesses_for(statistics)) {
      // A 16-bit tensor may be a cast of float32. The releases are the last of each set of rules.
      for (const DType dtype : {guess.precision, guess.real()}) {
        for (const Torch torch : {Torch{}, Torch(2, 12), Torch(2, 11)}) {
          for (const HostCpu cpu : {HostCpu::x86, HostCpu::arm}) {
            if (request.host.value_or(cpu) != cpu) continue;
            add({guess.function,
                 {},
                 dtype,
                 {tensor.shape, strides, {}},
                 runtime::smallest_gpu(),
                 {},
                 HostProfile(cpu, torch)},
                guess, statistics);
          }
        }
        if (guess.precision == guess.real()) break;
      }
    }
  }
}

void HostSearch::add(const Call& call, const Guess& guess, const Statistics& statistics) {
  const std::vector<Window> windows =
      windows_of(host::DrawAccess::plan(host_draw_of(call)),
                 StandardValues(tensor_, statistics, guess, call.layout.strides));
  // One wrong candidate in 2^60 passes, and no search that ends tries 2^40.
  double bits = 0;
  for (const Window& window : windows) bits += 32 - std::log2(window.width + 1.0);
  if (bits < 60) return;
  const auto is_same = [&](const Filter& filter) {
    return filter.windows == windows && filter.guess.precision == guess.precision;
  };
  const auto filter = std::find_if(filters_.begin(), filters_.end(), is_same);
  (filter != filters_.end() ? *filter : filters_.emplace_back(Filter{windows, guess, {}}))
      .calls.push_back(call);
}

std::vector<Region> HostSearch::regions(int effort) const {
  const double budget = std::ldexp(1, effort) / static_cast<double>(filters_.size());
  // Only a seed's low 32 bits count, and no op starts as late as 2^63.
  constexpr std::uint64_t last_offset = INT64_MAX;
  const io::Span seeds = first_of(request_.seeds.value_or(io::Span{0, UINT32_MAX}), 0x1p32);
  const io::Span wanted = request_.offsets.value_or(io::Span{0, last_offset});
  const io::Span offsets{std::min(wanted.first, last_offset), std::min(wanted.last, last_offset)};
  if (request_.host && request_.seeds && request_.offsets) return {{seeds, offsets}};

  const auto affordable = [&](double offsets_per_seed, double share) {
    const io::Span some = first_of(offsets, offsets_per_seed);
    const double count = std::exp2(std::floor(std::log2(share / cost_of_one_seed(some))));
    return Region{first_of(seeds, count), some};
  };
  const double all_for_one = std::exp2(std::floor(std::log2(budget)));
  if (request_.offsets) return {affordable(all_for_one, budget)};
  if (request_.seeds) {
    const Region region = affordable(std::max(all_for_one / size_of(seeds) / 2, 1.0), budget);
    return {{request_.host ? seeds : region.seeds, region.offsets}};
  }
  // A large seed is mostly made for one op, and a typed one may have drawn a model before.
  return {affordable(1, budget / 2), affordable(all_for_one / 8192, budget / 2),
          affordable(all_for_one / 512, budget / 4)};
}

std::optional<Match> HostSearch::run(const std::vector<Region>& regions) const {
  const int threads = request_.threads > 0 ? request_.threads : detail::available_cores();
  for (const Filter& filter : filters_) {
    for (const Region& region : regions) {
      std::optional<Region> piece;
      for (bool has_more = true; has_more;) {
        std::vector<Region> pieces;
        while (static_cast<int>(pieces.size()) < 4 * threads &&
               (has_more = next_piece(region, piece))) {
          pieces.push_back(*piece);
        }
        std::vector<std::vector<State>> found(pieces.size());
        detail::run_in_parallel(threads, pieces.size(), [&](std::uint64_t i) {
          found[i] = survivors(filter.windows, pieces[i]);
        });
        for (const std::vector<State>& states : found) {
          for (const State state : states) {
            if (auto match = confirm(filter, state)) return match;
          }
        }
        request_.progress(
            "the CPU's generator",
            static_cast<double>(piece->seeds.first - region.seeds.first) / size_of(region.seeds));
      }
    }
  }
  return std::nullopt;
}

std::optional<Match> HostSearch::confirm(const Filter& filter, State state) const {
  const Confirmer confirmer(tensor_, filter.guess, request_);
  for (const bool exact : {true, false}) {
    for (Call call : filter.calls) {
      call.state = state;
      const auto verdict = exact ? confirmer.exact(call) : confirmer.close(call);
      if (!verdict) continue;
      call.parameters = verdict->parameters;
      return Match{call, exact, verdict->largest_error, {}, false, tensor_.zeroed_rows};
    }
  }
  return std::nullopt;
}

}  // namespace shardrand::identify
