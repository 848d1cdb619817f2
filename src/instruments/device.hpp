#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "instruments/device_facts.hpp"
#include "instruments/gpu/arguments.hpp"
#include "instruments/stopwatch.hpp"
#include "runtime/backend.hpp"

namespace shardrand::instruments {

using detail::gpu::Disagreement;
using detail::gpu::PeerFill;

/// Another generator, to be timed beside ours.
struct Peer {
  std::string name;
  /// What the report should say: how it was set up, or why it is absent.
  std::string note;
  /// Null if the peer is absent. Returns null for a fill that it does not offer.
  std::function<Work(const PeerFill&)> work_for;
};

/// A back end with the memory and clock that go with it, as `bench` and `verify` drive it. Calls
/// take effect in order, and only `read`, `seconds_for` and `compare_with_model` wait for that.
class Device : public Stopwatch {
 public:
  [[nodiscard]] virtual const DeviceFacts& facts() const = 0;

  /// Aligned for any vector.
  virtual std::shared_ptr<void> allocate(std::size_t size) = 0;
  virtual void write(void* to, const void* from_host, std::size_t size) = 0;
  virtual void read(void* to_host, const void* from, std::size_t size) = 0;
  virtual void set_bytes(void* to, int byte, std::size_t size) = 0;

  [[nodiscard]] virtual runtime::Backend backend() const = 0;

  // The rest is for GPUs.

  /// Records the work as a graph, and returns what replays it.
  virtual Work capture(const Work& /*work*/) { return nullptr; }
  virtual std::vector<Peer> peers() { return {}; }
  /// Runs one of `SpecialFunctions` and its model on every input. Only NVIDIA's GPUs can.
  virtual Disagreement compare_with_model(unsigned /*function*/) {
    detail::refuse("backend", "expected an NVIDIA GPU, got ", facts().backend);
  }
};

/// Opens the CPU, or the current GPU with a stream of its own. It throws if that cannot run here.
std::unique_ptr<Device> open_device(const runtime::Backend& backend);
std::unique_ptr<Device> open_gpu(Vendor vendor);

/// A seed and an offset in a device's memory.
class DeviceState {
 public:
  DeviceState(Device& device, const State& state) : memory_(device.allocate(sizeof state)) {
    device.write(data(), &state, sizeof state);
  }

  [[nodiscard]] std::uint64_t* data() const { return static_cast<std::uint64_t*>(memory_.get()); }
  [[nodiscard]] StateTensors tensors() const { return {{data(), {1}}, {data() + 1, {1}}}; }

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace shardrand::instruments
