#pragma once

#include <dlfcn.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "gpu/device.hpp"
#include "gpu/grid.hpp"
#include "instruments/device.hpp"

namespace shardrand::instruments {

/// cuRAND's or rocRAND's Philox generator. It is loaded, not linked, so that a program starts
/// without it.
class VendorGenerator {
 public:
  VendorGenerator(const detail::gpu::GeneratorLibrary& names, void* stream)
      : names_(names), library_(dlopen(names.file, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    void* created = nullptr;
    bind<void**, int>(names.create)(&created, names.philox);
    generator_ = {created, find<void*>(names.destroy)};
    bind<void*, void*>(names.set_stream)(created, stream);
  }

  /// Asks for the ordering that is tuned to the GPU. Older releases have none.
  [[nodiscard]] bool order_dynamically() const {
    if (dlsym(library_, names_.set_ordering) == nullptr) return false;
    return find<void*, int>(names_.set_ordering)(generator_.get(), names_.dynamic_ordering) == 0;
  }

  [[nodiscard]] Work work_for(const PeerFill& fill) const {
    if (fill.normal && fill.size % 2 != 0) return nullptr;  // cuRAND makes only pairs
    if (fill.dtype == DType::float32) {
      return generating<float>(fill, names_.uniform_floats, names_.normal_floats);
    }
    if (fill.dtype == DType::float64) {
      return generating<double>(fill, names_.uniform_doubles, names_.normal_doubles);
    }
    return nullptr;
  }

 private:
  /// Each function returns a status, which is 0 for success.
  template <class... Parameters>
  using Function = int (*)(Parameters...);

  template <class... Parameters>
  [[nodiscard]] Function<Parameters...> find(const char* name) const {
    void* const function = dlsym(library_, name);
    if (function == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function<Parameters...>>(function);
  }

  /// The function, but throwing if it fails.
  template <class... Parameters>
  [[nodiscard]] std::function<void(Parameters...)> bind(const char* name) const {
    return [name, function = find<Parameters...>(name)](Parameters... arguments) {
      if (const int status = function(arguments...); status != 0) {
        throw std::runtime_error(name + (" failed with status " + std::to_string(status)));
      }
    };
  }

  template <class Real>
  [[nodiscard]] Work generating(const PeerFill& fill, const char* uniforms,
                                const char* normals) const {
    auto* const out = static_cast<Real*>(fill.out);
    const auto size = static_cast<std::size_t>(fill.size);
    if (fill.normal) {
      const auto call = bind<void*, Real*, std::size_t, Real, Real>(normals);
      return [=, generator = generator_] { call(generator.get(), out, size, 0, 1); };
    }
    const auto call = bind<void*, Real*, std::size_t>(uniforms);
    return [=, generator = generator_] { call(generator.get(), out, size); };
  }

  detail::gpu::GeneratorLibrary names_;
  void* library_;  // never closed
  std::shared_ptr<void> generator_;
};

inline Peer vendor_generator(const detail::gpu::GeneratorLibrary& names, void* stream) {
  try {
    const VendorGenerator generator(names, stream);
    return {names.name,
            generator.order_dynamically()
                ? "Philox, in its dynamic ordering"
                : "Philox, in its default ordering: it has no dynamic one",
            [generator](const PeerFill& fill) { return generator.work_for(fill); }};
  } catch (const std::runtime_error& error) {
    return {names.name, std::string("absent: ") + error.what(), nullptr};
  }
}

template <class Api, class Stream>
Peer torch_style_peer(const std::shared_ptr<Stream>& stream, const Gpu& gpu) {
  const std::string name = "PyTorch-style";
  const std::string headers = Api::generators.name + std::string("'s device headers");
  const auto launch = Api::torch_style();
  if (launch == nullptr) return {name, "absent, because the build lacked " + headers, nullptr};
  return {name, "a kernel shaped like PyTorch's, over " + headers,
          [launch, stream, wave = gpu.wave()](const PeerFill& whole) -> Work {
            return [=] {
              // PyTorch too splits a tensor that 32 bits cannot address.
              const auto element_size = static_cast<std::int64_t>(size_of(whole.dtype));
              const std::int64_t most = (1LL << 31) / element_size;
              for (std::int64_t done = 0; done < whole.size; done += most) {
                PeerFill piece = whole;
                piece.out = static_cast<char*>(whole.out) + done * element_size;
                piece.size = std::min(most, whole.size - done);
                const auto threads = static_cast<detail::Index>(std::min(piece.size, wave));
                detail::gpu::check<Api>(
                    launch(stream.get(), detail::gpu::thread_blocks_for(threads), piece),
                    "launch the PyTorch-style kernel");
              }
            };
          }};
}

}  // namespace shardrand::instruments
