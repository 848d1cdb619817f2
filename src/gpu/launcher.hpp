#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "gpu/device.hpp"
#include "gpu/kernels.hpp"

namespace shardrand::detail::gpu {

/// Enqueues kernels on a stream. It holds back a ChainKernel until that is full, another kind is
/// wanted, or `flush` is called, so what it is given between flushes may run in any order.
template <class Api>
class Launcher {
 public:
  Launcher(typename Api::Stream stream, const Gpu& device) : stream_(stream), device_(device) {}

  [[nodiscard]] const Gpu& device() const { return device_; }

  template <class Kernel>
  void launch(const Kernel& kernel, std::uint32_t thread_blocks) const {
    check<Api>(Api::launch(stream_, thread_blocks, kernel), "launch a fill");
  }

  /// Gives the kernel enough threads for work that can be cut into this many steps.
  template <class Kernel>
  void launch_over(Index steps, const Kernel& kernel) const {
    launch(kernel, thread_blocks_for(threads_for<Kernel>(device_, steps)));
  }

  /// The task's `end_thread_block` counts its own thread blocks.
  template <class Kernel>
  void add(typename Kernel::Task task) {
    if (launch_held_ != &Launcher::launch_held<Kernel> || tasks_ == Kernel::capacity) flush();
    if (tasks_ == 0) new (held_) Kernel{};
    launch_held_ = &Launcher::launch_held<Kernel>;
    task.end_thread_block = thread_blocks_ += task.end_thread_block;
    held<Kernel>().tasks[tasks_++] = task;
  }

  void flush() {
    if (tasks_ > 0) (this->*launch_held_)();
    tasks_ = thread_blocks_ = 0;
  }

 private:
  template <class Kernel>
  Kernel& held() {
    return *std::launder(reinterpret_cast<Kernel*>(held_));
  }

  template <class Kernel>
  void launch_held() {
    launch(held<Kernel>(), thread_blocks_);
  }

  typename Api::Stream stream_;
  Gpu device_;
  alignas(std::max_align_t) std::byte held_[most_argument_bytes];
  void (Launcher::*launch_held_)() = nullptr;
  std::uint32_t tasks_ = 0;
  std::uint32_t thread_blocks_ = 0;
};

}  // namespace shardrand::detail::gpu
