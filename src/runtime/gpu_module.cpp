#include "runtime/gpu_module.hpp"

#include <dlfcn.h>

#include "module_stamp.hpp"

namespace shardrand::runtime {

void* load_gpu_module(const std::string& backend, const std::string& file) {
  const auto failure = [&](const std::string& cause) {
    return Error(Error::Kind::backend, backend + ": cannot load the back end: " + cause);
  };
  // Never closed: the runtime object lives in it.
  void* const module = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) throw failure(dlerror());

  const auto stamp =
      reinterpret_cast<decltype(&shardrand_module_stamp)>(dlsym(module, "shardrand_module_stamp"));
  const std::string built_from = stamp != nullptr ? stamp() : "an unknown release";
  if (built_from != module_stamp) {
    throw failure(std::string("expected one built from ") + module_stamp + ", got " + file +
                  " from " + built_from + "; install both from one build");
  }
  return module;
}

}  // namespace shardrand::runtime
