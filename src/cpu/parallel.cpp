#include "cpu/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

#include "shardrand/detail/base/integer.hpp"

namespace shardrand::detail {
namespace {

thread_local const std::atomic<bool>* cancelled = nullptr;

}  // namespace

Cancellation::Cancellation(const std::atomic<bool>* flag) : outer_(cancelled) { cancelled = flag; }
Cancellation::~Cancellation() { cancelled = outer_; }

void throw_if_cancelled() {
  if (cancelled != nullptr && cancelled->load(std::memory_order_relaxed)) throw Cancelled{};
}

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void require_threads(int most_threads) {
  if (most_threads < 0) refuse("threads", "expected 0 (all) or more, got ", most_threads);
}

int threads_for(Index elements, int most_threads) {
  constexpr Index elements_per_thread = 1 << 18;
  const Index useful = elements / elements_per_thread;
  if (useful <= 1) return 1;
  const int allowed = most_threads > 0 ? most_threads : available_cores();
  return static_cast<int>(minimum(useful, static_cast<Index>(allowed)));
}

void run_in_parallel(int threads, std::uint64_t tasks,
                     const std::function<void(std::uint64_t)>& task) {
  std::atomic<std::uint64_t> next{0};
  const auto work = [&, flag = cancelled] {
    const Cancellation shared(flag);
    try {
      for (std::uint64_t number = next++; number < tasks; number = next++) {
        throw_if_cancelled();
        task(number);
      }
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): it is thrown again below
    }
  };
  std::vector<std::thread> helpers;
  try {
    for (int i = 1; i < threads; ++i) helpers.emplace_back(work);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  work();
  for (std::thread& helper : helpers) helper.join();
  throw_if_cancelled();
}

}  // namespace shardrand::detail
