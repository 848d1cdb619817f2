#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace shardrand::detail {

/// The cores that this process may run on.
int available_cores();

void require_threads(int most_threads);

/// As many as are worth starting for this many elements. A limit of 0 stands for all the cores.
int threads_for(std::uint64_t elements, int most_threads);

/// What cancelled work throws. It leaves its output partly written.
struct Cancelled {};

/// While this exists, another thread can cancel the CPU work of this one by setting the flag.
class Cancellation {
 public:
  explicit Cancellation(const std::atomic<bool>* flag);
  ~Cancellation();
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;

 private:
  const std::atomic<bool>* outer_;
};

/// A task that may take over some milliseconds calls this now and then.
void throw_if_cancelled();

/// Calls `task` once with each number below `tasks`, on up to `threads` threads that include the
/// caller's and end before this returns. If threads or memory run out, fewer do the work.
/// `task` may throw only Cancelled.
void run_in_parallel(int threads, std::uint64_t tasks,
                     const std::function<void(std::uint64_t)>& task);

}  // namespace shardrand::detail
