#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>

namespace shardrand::cli {

/// Shows on standard error, if that is a terminal and the work takes long enough to notice.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `whole` says what this is a fraction of.
  void show(std::string_view whole, double fraction) {
    if (!on_terminal_ || Clock::now() < next_update_) return;
    fraction = std::min(fraction, 1.0);
    const std::string bar(static_cast<std::size_t>(30 * fraction), '#');
    std::fputs(fmt::format("\r[{:30}] {:3.0f}% of {}\x1b[K", bar, 100 * fraction, whole).c_str(),
               stderr);
    shown_ = true;
    next_update_ = Clock::now() + std::chrono::milliseconds(100);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point next_update_ = Clock::now() + std::chrono::milliseconds(250);
};

}  // namespace shardrand::cli
