#pragma once

#include <chrono>
#include <future>
#include <memory>

#include "gpu/device.hpp"

namespace shardrand::instruments {

/// Keeps a stream from starting what is enqueued while this lives. That work then runs without
/// gaps, so the host's latency stays out of its time.
template <class Api>
class StreamHold {
 public:
  /// The hold ends by itself after `longest`, since the host may be waiting for the stream: its
  /// queue can fill up, and loading a kernel can wait for the device.
  StreamHold(typename Api::Stream stream, std::chrono::milliseconds longest) {
    auto wait = std::make_unique<Wait>(Wait{end_.get_future(), longest});
    detail::gpu::check<Api>(Api::add_callback(stream, hold, wait.get(), 0), "hold the stream");
    static_cast<void>(wait.release());  // NOLINT(bugprone-unused-return-value): `hold` deletes it
  }

 private:
  struct Wait {
    std::future<void> end;
    std::chrono::milliseconds longest;
  };

  static void hold(typename Api::Stream /*stream*/, typename Api::Status /*status*/,
                   void* argument) {
    const std::unique_ptr<Wait> wait(static_cast<Wait*>(argument));
    static_cast<void>(wait->end.wait_for(wait->longest));
  }

  std::promise<void> end_;  // Destroying it makes its future ready.
};

}  // namespace shardrand::instruments
