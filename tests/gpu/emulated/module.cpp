// The emulated back end as a loadable module, which tests/python/emulated_gpu.py drives.
#include <utility>

#include "module_stamp.hpp"
#include "platform.hpp"
#include "runtime/gpu_module.hpp"
#include "runtime/vendor_runtime.hpp"

namespace sr = shardrand;
using emulated::Queue;

const char* shardrand_module_stamp() { return sr::runtime::module_stamp; }

const sr::runtime::GpuRuntime* shardrand_module_runtime() {
  static const sr::runtime::VendorRuntime<Platform> runtime;
  return &runtime;
}

extern "C" {

Queue* new_stream() { return new Queue; }

void begin_capture(Queue* stream) { stream->captured.emplace(); }

/// Adds a step of the caller's own to the graph that is being captured.
void capture_call(Queue* stream, void (*step)()) { stream->captured.value().emplace_back(step); }

emulated::Work* end_capture(Queue* stream) {
  Platform::Graph graph = nullptr;
  Platform::end_capture(stream, &graph);
  return graph;
}

void replay(emulated::Work* graph) { Platform::launch_graph(graph, nullptr); }

/// How many kernels were launched or captured since the last call.
int take_launches() {
  return static_cast<int>(std::exchange(emulated::machine.launches, {}).size());
}
}
