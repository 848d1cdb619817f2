#pragma once

#include <optional>
#include <string>

#include "runtime/backend.hpp"

namespace shardrand::runtime {

/// One vendor's side of `Backend`, which may live in a module of its own.
class GpuRuntime {
 public:
  virtual ~GpuRuntime() = default;

  [[nodiscard]] virtual Gpu gpu(int device) const = 0;
  virtual void enqueue(const Backend& backend, const detail::Plan& plan,
                       const detail::Inputs& inputs, const View& out) const = 0;
  virtual void enqueue(const Backend& backend, const std::vector<const detail::Plan*>& plans,
                       const std::vector<View>& views) const = 0;
  virtual void enqueue(const Backend& backend, const detail::Multinomial& op,
                       const View& out) const = 0;
  virtual void enqueue_advance(const Backend& backend, const StateTensors& state,
                               std::uint64_t increment) const = 0;
  virtual void compute_and_copy(const Backend& backend, const detail::Plan& plan,
                                const View& out) const = 0;
};

/// Throws if that vendor's back end was not built, or cannot be loaded.
const GpuRuntime& gpu_runtime(Vendor vendor);

/// For tests: a loadable back end serves in CUDA's place, until this is called with no file.
void stand_in_for_cuda(const std::optional<std::string>& file);

/// A function that the HIP back end's module exports. It throws as `gpu_runtime` does.
void* hip_module_function(const char* name);

}  // namespace shardrand::runtime
