#pragma once

#include <functional>

namespace shardrand::instruments {

/// Does something on a device. On a GPU, it only enqueues that.
using Work = std::function<void()>;

class Stopwatch {
 public:
  virtual ~Stopwatch() = default;

  /// Runs the work to its end, and returns how long that took by the device's own clock.
  virtual double seconds_for(const Work& work) = 0;
  /// Displaces all that the device's caches hold.
  virtual void flush_cache() = 0;
};

}  // namespace shardrand::instruments
