#include "instruments/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>

namespace shardrand::instruments {
namespace {

constexpr int fewest_rounds = 5;
constexpr int most_rounds = 50;
// Long enough that starting and stopping the clock do not show.
constexpr double shortest_burst_seconds = 1e-3;
constexpr int longest_burst = 4096;
// Device events tick in steps, so a short call can seem to take no time.
constexpr double shortest_seconds = 1e-9;

Timing summarise(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const auto quantile = [&](double share) {
    const double position = share * static_cast<double>(samples.size() - 1);
    const double below = samples[static_cast<std::size_t>(std::floor(position))];
    const double above = samples[static_cast<std::size_t>(std::ceil(position))];
    return below + (above - below) * (position - std::floor(position));
  };
  const double median = std::max(quantile(0.5), shortest_seconds);
  return {median, (quantile(0.75) - quantile(0.25)) / median};
}

class Contender {
 public:
  Contender(Stopwatch& stopwatch, const Work& work) : stopwatch_(stopwatch), work_(work) {
    stopwatch_.seconds_for(work_);  // loads kernels, and maps pages
    while (burst_ < longest_burst && time_burst() < shortest_burst_seconds) burst_ *= 2;
  }

  void take_turn() {
    stopwatch_.flush_cache();
    cold_.push_back(stopwatch_.seconds_for(work_));
    hot_.push_back(time_burst() / burst_);
  }

  [[nodiscard]] Timings timings() const {
    return {summarise(hot_), summarise(cold_), static_cast<int>(hot_.size())};
  }

 private:
  double time_burst() {
    return stopwatch_.seconds_for([this] {
      for (int call = 0; call < burst_; ++call) work_();
    });
  }

  Stopwatch& stopwatch_;
  const Work& work_;
  int burst_ = 1;
  std::vector<double> hot_, cold_;
};

}  // namespace

std::vector<Timings> measure(Stopwatch& stopwatch, const std::vector<Work>& works, double budget) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(budget);
  std::vector<Contender> contenders;
  contenders.reserve(works.size());
  for (const Work& work : works) contenders.emplace_back(stopwatch, work);

  for (int round = 0; round < most_rounds; ++round) {
    if (round >= fewest_rounds && Clock::now() > deadline) break;
    for (Contender& contender : contenders) contender.take_turn();
  }
  std::vector<Timings> timings;
  timings.reserve(works.size());
  for (const Contender& contender : contenders) timings.push_back(contender.timings());
  return timings;
}

}  // namespace shardrand::instruments
