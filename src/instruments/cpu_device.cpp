#include <algorithm>
#include <chrono>
#include <cstring>
#include <new>

#include "cpu/parallel.hpp"
#include "instruments/cpu_facts.hpp"
#include "instruments/device.hpp"

namespace shardrand::instruments {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t line_size = 64;

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads)
      : threads_(threads == 0 ? detail::available_cores() : threads),
        facts_(cpu_facts()),
        flush_size_(std::clamp(2 * facts_.cache_bytes, 64 * mebibyte, 512 * mebibyte)) {
    facts_.threads = threads_;
    facts_.free_bytes -= std::min(facts_.free_bytes, flush_size_);
  }

  [[nodiscard]] const DeviceFacts& facts() const override { return facts_; }

  std::shared_ptr<void> allocate(std::size_t size) override {
    static constexpr std::align_val_t alignment{line_size};
    return {operator new(size, alignment), [](void* data) { operator delete(data, alignment); }};
  }
  void write(void* to, const void* from_host, std::size_t size) override {
    std::memcpy(to, from_host, size);
  }
  void read(void* to_host, const void* from, std::size_t size) override {
    std::memcpy(to_host, from, size);
  }
  void set_bytes(void* to, int byte, std::size_t size) override {
    share_out(size, [=](std::size_t begin, std::size_t end) {
      std::memset(static_cast<char*>(to) + begin, byte, end - begin);
    });
  }

  [[nodiscard]] runtime::Backend backend() const override { return {std::nullopt, threads_}; }

  double seconds_for(const Work& work) override {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  // Not a memset, which goes round the cache when it is this large.
  void flush_cache() override {
    flush_memory_.resize(flush_size_);
    share_out(flush_size_, [data = flush_memory_.data()](std::size_t begin, std::size_t end) {
      for (std::size_t at = begin; at < end; at += line_size) ++data[at];
    });
  }

 private:
  /// Calls `task(begin, end)` on as many threads as a fill may use, if the bytes repay starting
  /// them.
  template <class Task>
  void share_out(std::size_t size, const Task& task) const {
    const std::size_t parts = std::min(size / (4 * mebibyte), static_cast<std::size_t>(threads_));
    if (parts < 2) return task(0, size);
    detail::run_in_parallel(static_cast<int>(parts), parts, [&](std::uint64_t part) {
      task(size * part / parts, size * (part + 1) / parts);
    });
  }

  int threads_;
  DeviceFacts facts_;
  std::size_t flush_size_;
  std::vector<unsigned char> flush_memory_;
};

}  // namespace

std::unique_ptr<Device> open_device(const runtime::Backend& backend) {
  return backend.gpu ? open_gpu(*backend.gpu) : std::make_unique<CpuDevice>(backend.threads);
}

}  // namespace shardrand::instruments
