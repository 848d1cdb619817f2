#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "conformance.hpp"
#include "platform.hpp"
#include "runtime/vendor_runtime.hpp"
#include "shardrand/fill.hpp"

// Helpers for the Platform that a test program is built for: cuda/, hip/ or emulated/.

inline void must(Platform::Status status) {
  shardrand::detail::gpu::check<Platform>(status, "set up the test");
}

/// Why no test can use a GPU here, or "".
inline std::string missing_gpu() {
  int count = 0;
  const Platform::Status status = Platform::count_devices(&count);
  if (status == Platform::success) return "";
  return std::string("no GPU: ") + Platform::error_text(status);
}

class DeviceBytes {
 public:
  explicit DeviceBytes(std::size_t size) : memory_(size), size_(size) {}
  DeviceBytes(const void* bytes, std::size_t size) : DeviceBytes(size) { write(bytes); }

  [[nodiscard]] unsigned char* data() const { return static_cast<unsigned char*>(memory_.data()); }
  void write(const void* bytes) { must(Platform::copy(data(), bytes, size_, Platform::to_device)); }

  /// Waits for the work before it, on any stream that tests make.
  [[nodiscard]] cases::Bytes read(std::size_t first, std::size_t size) const {
    cases::Bytes bytes(size);
    must(Platform::copy(bytes.data(), data() + first, size, Platform::to_host));
    return bytes;
  }
  [[nodiscard]] cases::Bytes read() const { return read(0, size_); }

 private:
  shardrand::runtime::DeviceMemory<Platform> memory_;
  std::size_t size_;
};

/// The view of `twin` that `view` is of `memory`.
inline shardrand::View moved_to(const DeviceBytes& twin, const shardrand::View& view,
                                const cases::Bytes& memory) {
  return {twin.data() + (static_cast<unsigned char*>(view.data()) - memory.data()), view.dtype(),
          view.shape(), view.strides()};
}

/// The platform, for the conformance suite.
inline Backend platform_backend() {
  Backend backend;
  backend.name = Platform::name;
  backend.obstacle = missing_gpu;
  if (Platform::is_hardware) backend.hardware = Platform::vendor;
  backend.fill = [](const shardrand::Draw& draw, const shardrand::View& out, cases::Bytes& memory) {
    const DeviceBytes twin(memory.data(), memory.size());
    fill(Platform::Backend{}, draw, moved_to(twin, out, memory));
    memory = twin.read();
  };
  backend.fill_list = [](const std::vector<shardrand::Draw>& draws,
                         std::vector<shardrand::View> views, cases::Bytes& memory) {
    const DeviceBytes twin(memory.data(), memory.size());
    for (shardrand::View& view : views) view = moved_to(twin, view, memory);
    fill(Platform::Backend{}, draws, views);
    memory = twin.read();
  };
  backend.bernoulli = [](shardrand::Generator& generator, const shardrand::View& p,
                         const shardrand::View& out, cases::Bytes& memory) {
    const DeviceBytes twin(memory.data(), memory.size());
    bernoulli(Platform::Backend{}, generator, moved_to(twin, p, memory),
              moved_to(twin, out, memory));
    memory = twin.read();
  };
  backend.share = [shared = std::make_shared<std::list<DeviceBytes>>()](const void* bytes,
                                                                        std::size_t size) {
    return shared->emplace_back(bytes, size).data();
  };
  return backend;
}
