#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <vector>

#include "instruments/device.hpp"
#include "instruments/stream_hold.hpp"
#include "instruments/vendor_graph.hpp"
#include "instruments/vendor_peers.hpp"
#include "runtime/vendor_runtime.hpp"

namespace shardrand::instruments {

/// The current GPU. `Api` is a vendor's table of instruments: see instruments/gpu/cuda.hpp.
template <class Api>
class VendorDevice final : public Device {
 public:
  VendorDevice()
      : gpu_(detail::gpu::current_gpu<Api>()),
        stream_(own<Api, Stream>(Api::create_stream, Api::destroy_stream, "create a stream")),
        start_(own<Api, Event>(Api::create_event, Api::destroy_event, "create an event")),
        stop_(own<Api, Event>(Api::create_event, Api::destroy_event, "create an event")) {
    const detail::gpu::Properties given = Api::properties_of(detail::gpu::current_device<Api>());
    facts_.backend = Api::name;
    facts_.name = given.name;
    facts_.software = given.versions;
    facts_.gpu = to_string(gpu_);
    if (given.kilohertz > 0) facts_.clock_hertz = given.kilohertz * 1e3;
    if (given.memory_kilohertz > 0 && given.bus_bits > 0) {
      constexpr int transfers_per_cycle = 2;
      facts_.memory_clock_hertz = given.memory_kilohertz * 1e3;
      facts_.peak_bytes_per_second =
          given.memory_kilohertz * 1e3 * transfers_per_cycle * given.bus_bits / 8;
    }
    facts_.cache_bytes = static_cast<std::size_t>(given.cache_bytes);

    std::size_t total = 0;
    check(Api::get_memory_sizes(&facts_.free_bytes, &total), "query the GPU's memory");
    flush_size_ =
        std::min(std::max<std::size_t>(2 * facts_.cache_bytes, 256 << 20), facts_.free_bytes / 4);
    facts_.free_bytes -= flush_size_;
  }

  [[nodiscard]] const DeviceFacts& facts() const override { return facts_; }

  std::shared_ptr<void> allocate(std::size_t size) override {
    const auto memory = std::make_shared<runtime::DeviceMemory<Api>>(size);
    return {memory, memory->data()};
  }
  // A copy waits for every ordinary stream, and they for it.
  void write(void* to, const void* from_host, std::size_t size) override {
    check(Api::copy(to, from_host, size, Api::to_device), "write to the GPU");
  }
  void read(void* to_host, const void* from, std::size_t size) override {
    check(Api::copy(to_host, from, size, Api::to_host), "read the result");
  }
  void set_bytes(void* to, int byte, std::size_t size) override {
    check(Api::set_bytes(to, byte, size, stream_.get()), "set GPU memory");
  }

  [[nodiscard]] runtime::Backend backend() const override {
    return {Api::vendor, 0, runtime::Backend::current_device, stream_.get()};
  }

  double seconds_for(const Work& work) override {
    {
      const StreamHold<Api> hold(stream_.get(), std::chrono::milliseconds(20));
      check(Api::record_event(start_.get(), stream_.get()), "record an event");
      work();
      check(Api::record_event(stop_.get(), stream_.get()), "record an event");
    }
    check(Api::wait_for_event(stop_.get()), "finish the work");
    float milliseconds = 0;
    check(Api::milliseconds_between(&milliseconds, start_.get(), stop_.get()), "read the time");
    return milliseconds / 1e3;
  }

  void flush_cache() override {
    if (!flush_memory_) flush_memory_ = allocate(flush_size_);
    set_bytes(flush_memory_.get(), 1, flush_size_);
  }

  Work capture(const Work& work) override { return capture_graph<Api>(stream_, work); }

  std::vector<Peer> peers() override {
    return {torch_style_peer<Api>(stream_, gpu_), vendor_generator(Api::generators, stream_.get())};
  }

  Disagreement compare_with_model(unsigned function) override {
    if constexpr (Api::vendor == Vendor::nvidia) {
      constexpr std::uint32_t thread_blocks = 512;
      // A thread that never runs leaves this in its place.
      std::vector<Disagreement> reports(std::size_t{thread_blocks} * detail::gpu::thread_block_size,
                                        {1, 0, NAN, NAN});
      const std::size_t size = reports.size() * sizeof(Disagreement);
      const runtime::DeviceMemory<Api> memory(size);
      write(memory.data(), reports.data(), size);
      check(Api::launch_comparison(stream_.get(), thread_blocks, function,
                                   static_cast<Disagreement*>(memory.data())),
            "launch a comparison");
      read(reports.data(), memory.data(), size);
      Disagreement all{};
      for (const Disagreement& report : reports) {
        const std::uint32_t count = all.count + report.count;
        if (report.count > 0 && (all.count == 0 || report.first < all.first)) all = report;
        all.count = count;
      }
      return all;
    } else {
      return Device::compare_with_model(function);
    }
  }

 private:
  using Stream = typename Api::Stream;
  using Event = typename Api::Event;

  static constexpr auto check = detail::gpu::check<Api>;

  Gpu gpu_;
  Owned<Stream> stream_;
  Owned<Event> start_, stop_;
  DeviceFacts facts_;
  std::size_t flush_size_;
  std::shared_ptr<void> flush_memory_;
};

}  // namespace shardrand::instruments
