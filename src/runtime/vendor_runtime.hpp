#pragma once

#include <algorithm>
#include <cstddef>

#include "gpu/device.hpp"
#include "runtime/gpu_runtime.hpp"

namespace shardrand::runtime {

template <class Api>
class DeviceMemory {
 public:
  explicit DeviceMemory(std::size_t size) {
    detail::gpu::check<Api>(Api::allocate(&data_, size), "allocate GPU memory");
  }
  ~DeviceMemory() { static_cast<void>(Api::release(data_)); }
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  [[nodiscard]] void* data() const { return data_; }

 private:
  void* data_ = nullptr;
};

/// Makes a device current while it lives. It then puts back the thread's context, or the lack of
/// one: selecting the earlier device would create a context there, of hundreds of megabytes.
template <class Api>
class OnDevice {
 public:
  explicit OnDevice(int device) {
    const int current = detail::gpu::current_device<Api>();
    detail::gpu::check<Api>(Api::get_context(&previous_), "find the current context");
    if (device != Backend::current_device && device != current) {
      detail::gpu::check<Api>(Api::set_device(device), "select the GPU");
    }
  }
  ~OnDevice() { static_cast<void>(Api::set_context(previous_)); }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  typename Api::Context previous_{};
};

template <class Api>
class VendorRuntime final : public GpuRuntime {
 public:
  [[nodiscard]] Gpu gpu(int device) const override {
    const int current = detail::gpu::current_device<Api>();
    return detail::gpu::describe_device<Api>(device == Backend::current_device ? current : device);
  }

  void enqueue(const Backend& backend, const detail::Plan& plan, const detail::Inputs& inputs,
               const View& out) const override {
    const OnDevice<Api> chosen(device_of(backend, &out));
    run(own(backend), plan, inputs, out);
  }

  void enqueue(const Backend& backend, const std::vector<const detail::Plan*>& plans,
               const std::vector<View>& views) const override {
    const OnDevice<Api> chosen(device_of(backend, views.empty() ? nullptr : views.data()));
    run(own(backend), plans, views);
  }

  void enqueue(const Backend& backend, const detail::Multinomial& op,
               const View& out) const override {
    const OnDevice<Api> chosen(device_of(backend, &out));
    run(own(backend), op, out);
  }

  void enqueue_advance(const Backend& backend, const StateTensors& state,
                       std::uint64_t increment) const override {
    const View offset(state.offset(), {1});
    const OnDevice<Api> chosen(device_of(backend, &offset));
    advance(own(backend), state, increment);
  }

  void compute_and_copy(const Backend& backend, const detail::Plan& plan,
                        const View& out) const override {
    const OnDevice<Api> chosen(device_of(backend, nullptr));
    const std::size_t size = static_cast<std::size_t>(numel(out.shape())) * size_of(out.dtype());
    if (size > 0 && !detail::is_dense(out.shape(), out.strides())) {
      detail::refuse("strides", "expected host memory without gaps, got ", out.strides());
    }
    const Strides dense = detail::dense_strides(out.shape(), out.strides());
    const DeviceMemory<Api> staging(std::max<std::size_t>(size, 1));
    run(own({}), plan, detail::Inputs{}, View{staging.data(), out.dtype(), out.shape(), dense});
    if (size == 0) return;
    detail::gpu::check<Api>(Api::copy(out.data(), staging.data(), size, Api::to_host),
                            "read the result");
  }

 private:
  static typename Api::Backend own(const Backend& backend) {
    return {static_cast<typename Api::Stream>(backend.stream)};
  }

  static int device_of(const Backend& backend, const View* memory) {
    if (backend.device != Backend::device_of_memory) return backend.device;
    int device = detail::gpu::current_device<Api>();
    if (memory == nullptr || numel(memory->shape()) == 0) return device;  // it may point nowhere
    detail::gpu::check<Api>(Api::get_memory_device(&device, memory->data()),
                            "find the memory's GPU");
    return device;
  }
};

}  // namespace shardrand::runtime
