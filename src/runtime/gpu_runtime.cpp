#include "runtime/gpu_runtime.hpp"

#include <dlfcn.h>

#include <atomic>
#include <string>

#include "runtime/gpu_module.hpp"

#ifdef SHARDRAND_HAS_CUDA
#include "cuda/api.hpp"
#include "runtime/vendor_runtime.hpp"
#endif

#ifdef SHARDRAND_HIP_MODULE
#include <sys/auxv.h>

#include <filesystem>
#endif

namespace shardrand::runtime {
namespace {

[[noreturn, maybe_unused]] void unavailable(const std::string& message) {
  throw Error(Error::Kind::backend, message);
}

#ifdef SHARDRAND_HAS_CUDA
const GpuRuntime& cuda_runtime() {
  static const VendorRuntime<detail::gpu::CudaApi> runtime;
  return runtime;
}
#else
const GpuRuntime& cuda_runtime() { unavailable("cuda: this build has no CUDA back end"); }
#endif

#ifdef SHARDRAND_HIP_MODULE
namespace fs = std::filesystem;

/// The folder of the executable or shared library that this code is linked into.
fs::path own_directory() {
  Dl_info library{};
  Dl_info program{};
  dladdr(reinterpret_cast<void*>(&own_directory), &library);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the program's entry point comes as a number
  dladdr(reinterpret_cast<void*>(getauxval(AT_ENTRY)), &program);
  // For a program, dladdr only repeats the name that it was started by.
  const char* file = library.dli_fbase == program.dli_fbase ? "/proc/self/exe" : library.dli_fname;
  std::error_code ignored;
  return fs::canonical(file, ignored).parent_path();
}

void* load_hip_module() {
  const fs::path here = own_directory();
  for (const fs::path& directory :
       {here, here / "shardrand", here / SHARDRAND_HIP_MODULE_FROM_BIN}) {
    const fs::path file = directory / SHARDRAND_HIP_MODULE;
    if (std::error_code ignored; !file.is_absolute() || !fs::exists(file, ignored)) continue;
    return load_gpu_module("hip", file);
  }
  unavailable("hip: cannot find " SHARDRAND_HIP_MODULE " in " + here.string() + " or " +
              (here / SHARDRAND_HIP_MODULE_FROM_BIN).lexically_normal().string());
}

#else
void* load_hip_module() { unavailable("hip: this build has no HIP back end"); }
#endif

const GpuRuntime* runtime_at(void* function) {
  return reinterpret_cast<decltype(&shardrand_module_runtime)>(function)();
}

std::atomic<const GpuRuntime*> cuda_stand_in{nullptr};

}  // namespace

void stand_in_for_cuda(const std::optional<std::string>& file) {
  cuda_stand_in =
      file ? runtime_at(dlsym(load_gpu_module("cuda", *file), "shardrand_module_runtime"))
           : nullptr;
}

void* hip_module_function(const char* name) {
  static void* const module = load_hip_module();
  return dlsym(module, name);
}

const GpuRuntime& gpu_runtime(Vendor vendor) {
  if (vendor == Vendor::nvidia) {
    const GpuRuntime* const stand_in = cuda_stand_in;
    return stand_in != nullptr ? *stand_in : cuda_runtime();
  }
  static const GpuRuntime& hip = *runtime_at(hip_module_function("shardrand_module_runtime"));
  return hip;
}

}  // namespace shardrand::runtime
