#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "gpu/device.hpp"
#include "gpu/kernels.hpp"
#include "gpu/sampler_key.hpp"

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

  /// A task that is a little smaller than the one before it, and alike, takes far less room.
  template <class Kernel>
  void add(const typename Kernel::Task& task, const SamplerKey& sampler) {
    if (launch_held_ != &Launcher::launch_held<Kernel>) flush();
    if (tasks_ > 0 && sampler == last_sampler_ && add_repeat<Kernel>(task)) return;
    if (!has_room<Kernel>(sizeof task)) flush();
    if (tasks_ == 0) new (held_) Kernel;
    new (&held<Kernel>().tasks[tasks_++]) auto(task);
    thread_blocks_ += task.thread_blocks;
    launch_held_ = &Launcher::launch_held<Kernel>;
    last_sampler_ = sampler;
  }

  void flush() {
    if (tasks_ > 0) (this->*launch_held_)();
    tasks_ = repeats_ = thread_blocks_ = 0;
  }

 private:
  template <class Kernel>
  bool add_repeat(const typename Kernel::Task& task) {
    typename Kernel::Task& last = held<Kernel>().tasks[tasks_ - 1];
    const bool half_idle = last.thread_blocks > 2 * task.thread_blocks;
    if (half_idle || !last.chains.cover(task.chains, Kernel::planes)) return false;
    const auto repeat = Repeat::of(last.chains, task.chains, task.sink.data);
    if (!repeat || !has_room<Kernel>(sizeof *repeat)) return false;
    held<Kernel>().repeats[Kernel::place_of_repeat(repeats_++)] = *repeat;
    ++last.repeats;
    thread_blocks_ += last.thread_blocks;
    return true;
  }

  template <class Kernel>
  [[nodiscard]] bool has_room(std::size_t bytes) const {
    return tasks_ * sizeof(typename Kernel::Task) + repeats_ * sizeof(Repeat) + bytes <=
           most_argument_bytes;
  }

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
  SamplerKey last_sampler_;
  std::uint32_t tasks_ = 0;
  std::uint32_t repeats_ = 0;
  std::uint32_t thread_blocks_ = 0;
};

}  // namespace shardrand::detail::gpu
