#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <utility>

#include "shardrand/cpu.hpp"

// Long calls that Ctrl-C can stop. All of these are called without the GIL.
namespace shardrand::python {

/// Throws what a signal's handler raises, such as KeyboardInterrupt.
void check_signals();

/// Runs work of the CPU back end on this many elements. Stopping it leaves its output partly
/// written.
void run_interruptibly(std::int64_t elements, const std::function<void()>& work);

void randperm_interruptibly(const Cpu& cpu, Generator& generator, const View& out);

template <class Result>
Result wait_for(std::future<Result>& result) {
  while (result.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout) {
    check_signals();
  }
  return result.get();
}

/// For work that cannot be cut into pieces. After an interruption it runs on to its end, unseen, so
/// it must own all that it touches.
template <class Work>
auto wait_interruptibly(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return wait_for(result);
}

}  // namespace shardrand::python
