#pragma once

#include <string>

#include "runtime/gpu_runtime.hpp"

// What a loadable back end exports.
extern "C" {
/// The `module_stamp` that it was built with. Any release can call this, so its type stays fixed.
[[gnu::visibility("default")]] const char* shardrand_module_stamp();
[[gnu::visibility("default")]] const shardrand::runtime::GpuRuntime* shardrand_module_runtime();
}

namespace shardrand::runtime {

/// Loads a back end for good, and returns its handle for `dlsym`. Draws and views cross into it as
/// bytes, so it is refused unless it was built from this release and these very headers.
void* load_gpu_module(const std::string& backend, const std::string& file);

}  // namespace shardrand::runtime
