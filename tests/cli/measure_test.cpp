// How `shardrand bench` times, on a clock that the test winds.
#include "instruments/measure.hpp"

#include <gtest/gtest.h>

#include <string>

namespace {

using shardrand::instruments::measure;
using shardrand::instruments::Work;

class WoundClock : public shardrand::instruments::Stopwatch {
 public:
  double seconds_for(const Work& work) override {
    now = overhead;
    work();
    return now;
  }
  void flush_cache() override {
    is_cold = true;
    now += 1000;
  }

  /// Its first call of all takes a second.
  Work work(char name, double hot, double cold) {
    return [=, is_first = true]() mutable {
      now += is_first ? 1 : is_cold ? cold : hot;
      if (is_cold) cold_calls += name;
      is_cold = is_first = false;
    };
  }

  double overhead = 0;
  double now = 0;
  bool is_cold = false;
  std::string cold_calls;
};

TEST(Measure, TakesTurnsAndKeepsWarmUpAndFlushOutOfTheTimes) {
  WoundClock clock;
  const auto timings = measure(clock, {clock.work('a', 2, 3), clock.work('b', 5, 7)}, 0);
  EXPECT_EQ(clock.cold_calls, "ababababab");
  EXPECT_EQ(timings[0].hot.seconds, 2);
  EXPECT_EQ(timings[0].cold.seconds, 3);
  EXPECT_EQ(timings[1].hot.seconds, 5);
  EXPECT_EQ(timings[1].cold.seconds, 7);
  EXPECT_EQ(timings[1].cold.spread, 0);
  EXPECT_EQ(timings[1].rounds, 5);
}

TEST(Measure, BurstsHideTheClocksOwnCost) {
  WoundClock clock;
  clock.overhead = 5e-6;
  EXPECT_NEAR(measure(clock, {clock.work('a', 1e-6, 1e-6)}, 0)[0].hot.seconds, 1e-6, 1e-8);
}

TEST(Measure, GivesTheMedianAndTheInterquartileRange) {
  WoundClock clock;
  const std::vector<double> cold_times{12, 900, 10, 8, 9};
  std::size_t next = 0;
  const Work uneven = [&] {
    clock.now += clock.is_cold ? cold_times.at(next++) : 1;
    clock.is_cold = false;
  };
  const auto cold = measure(clock, {uneven}, 0)[0].cold;
  EXPECT_DOUBLE_EQ(cold.seconds, 10);
  EXPECT_DOUBLE_EQ(cold.spread, 0.3);
}

}  // namespace
