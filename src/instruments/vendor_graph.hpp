#pragma once

#include <memory>
#include <type_traits>

#include "gpu/device.hpp"
#include "instruments/stopwatch.hpp"

// Owns a vendor's handles, and records graphs with them.
namespace shardrand::instruments {

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Api, class Handle, class Create, class Destroy>
Owned<Handle> own(const Create& create, Destroy destroy, const char* doing) {
  Handle handle = nullptr;
  detail::gpu::check<Api>(create(&handle), doing);
  return {handle, [destroy](Handle owned) { static_cast<void>(destroy(owned)); }};
}

/// Returns what replays the graph.
template <class Api>
Work capture_graph(const Owned<typename Api::Stream>& stream, const Work& work) {
  using Graph = typename Api::Graph;
  using Executable = typename Api::Executable;
  const auto end = [&](Graph* graph) { return Api::end_capture(stream.get(), graph); };
  const auto finish = [&] { return own<Api, Graph>(end, Api::destroy_graph, "capture a graph"); };
  detail::gpu::check<Api>(Api::begin_capture(stream.get(), Api::strict_capture), "capture a graph");
  try {
    work();
  } catch (...) {
    finish();  // or the stream would go on capturing
    throw;
  }
  const auto instantiate = [graph = finish()](Executable* executable) {
    return Api::instantiate(executable, graph.get());
  };
  return [stream,
          graph = own<Api, Executable>(instantiate, Api::destroy_executable, "prepare a graph")] {
    detail::gpu::check<Api>(Api::launch_graph(graph.get(), stream.get()), "replay a graph");
  };
}

}  // namespace shardrand::instruments
