#pragma once

#include <vector>

#include "instruments/stopwatch.hpp"

namespace shardrand::instruments {

struct Timing {
  double seconds;  // the median, of one call
  double spread;   // the interquartile range, as a share of that
};

struct Timings {
  Timing hot;   // calls back to back: the host's time or the device's, whichever is longer
  Timing cold;  // one call, after the cache was flushed
  int rounds;
};

/// Warms each work up, and then times them in turns, so that a busy moment or a drifting clock hits
/// all alike. It takes about `budget` seconds, or longer if that is too short for a few rounds.
std::vector<Timings> measure(Stopwatch& stopwatch, const std::vector<Work>& works, double budget);

}  // namespace shardrand::instruments
