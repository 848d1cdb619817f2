#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gpu/device.hpp"
#include "gpu/grid.hpp"
#include "instruments/gpu/arguments.hpp"
#include "shardrand/detail/plan/multinomial.hpp"
#include "shardrand/generator.hpp"

// A GPU runtime on the CPU, under the back ends' own kernels and host code.
namespace emulated {

namespace sr = shardrand;

enum class Status {
  success,
  no_device,
  invalid_device,
  no_kernel_image,
  invalid_grid,
  no_memory,
  invalid_value
};

using Work = std::vector<std::function<void()>>;

struct Queue {
  std::optional<Work> captured;
};

struct Launch {
  std::string kernel;  // its type's name
  std::uint32_t thread_blocks;
  int device;
};

/// What the runtime sees. Tests change it, and put it back.
struct Machine {
  std::vector<sr::Gpu> devices{sr::Gpu::named("nvidia:1:1024")};
  int current = 0;
  /// As in CUDA 12, selecting a device or launching on it creates its context, and binds the
  /// thread.
  std::set<int> contexts;
  bool bound = false;
  std::map<const void*, int> owners;  // the device of each allocation
  Status launch_status = Status::success;
  Status last_error = Status::success;
  std::size_t largest_allocation = 1 << 30;
  std::vector<Launch> launches;
  Work callbacks;  // They run when the host next waits for an event.
  int size_queries = 0;
  /// Whether kernels run, or are only listed.
  bool runs_kernels = true;
  /// If set, runs a kernel, given by its bytes, in place of the host compiler's code.
  std::function<void(const Launch& launch, const void* kernel)> executor;
  /// If set, what a special function's hardware gives for the model's result.
  std::function<float(const std::string& function, float input, float model)> hardware;
};
// Never destroyed, because GoogleTest frees device memory as the program exits.
inline Machine& machine = *new Machine;

/// The type names of all the kernels that a fill or an advance can launch.
std::set<std::string>& compiled_kernels();

/// Starts afresh with these devices, whose sizes the back end has not yet learnt.
void install(const std::vector<sr::Gpu>& devices = Machine{}.devices);

/// Gives the thread a context on its current device.
void bind_context();

struct Emulated {
  Queue* stream = nullptr;
  bool allow_repeats = false;
};

sr::Gpu current_gpu(const Emulated& backend);
void run(const Emulated& backend, const sr::detail::Plan& plan, const sr::detail::Inputs& inputs,
         const sr::View& out);
void run(const Emulated& backend, const std::vector<const sr::detail::Plan*>& plans,
         const std::vector<sr::View>& views);
void run(const Emulated& backend, const sr::detail::Multinomial& op, const sr::View& out);
void advance(const Emulated& backend, const sr::StateTensors& state, std::uint64_t increment);

/// The names of src/cuda/api.hpp and instruments.hpp.
struct Platform {
  using Backend = Emulated;
  using Status = emulated::Status;
  using Stream = Queue*;
  using Context = std::optional<int>;  // its device
  using Event = std::chrono::steady_clock::time_point*;
  using Graph = Work*;
  using Executable = Work*;
  enum Attribute { multiprocessors, threads_per_multiprocessor };
  enum Direction { to_host, to_device };
  enum CaptureStatus { not_capturing, capturing };
  enum CaptureMode { strict_capture };

  static constexpr const char* name = "emulated";
  static constexpr sr::Vendor vendor = sr::Vendor::nvidia;
  static constexpr bool is_hardware = false;

  static constexpr Status success = Status::success;
  static const char* error_name(Status status);
  static const char* error_text(Status status);
  static Status take_last_error();

  static Status count_devices(int* count);
  static Status get_device(int* device);
  static Status set_device(int device);
  static Status get_attribute(int* value, Attribute attribute, int device);

  static Status get_context(Context* context);
  static Status set_context(Context context);
  static Status get_memory_device(int* device, const void* memory);

  static Status allocate(void** data, std::size_t size);
  static Status release(void* data);
  static Status copy(void* to, const void* from, std::size_t size, Direction direction);
  static Status set_bytes(void* to, int byte, std::size_t size, Stream stream);
  static Status get_memory_sizes(std::size_t* free, std::size_t* total);

  static Status create_event(Event* event);
  static Status destroy_event(Event event);
  static Status record_event(Event event, Stream stream);
  static Status wait_for_event(Event /*event*/) {
    for (const auto& callback : std::exchange(machine.callbacks, {})) callback();
    return success;
  }
  static Status milliseconds_between(float* milliseconds, Event start, Event stop);

  static Status create_stream(Stream* stream);
  static Status destroy_stream(Stream stream);
  static Status add_callback(Stream stream, void (*callback)(Stream, Status, void*), void* argument,
                             unsigned /*flags*/) {
    machine.callbacks.emplace_back([=] { callback(stream, success, argument); });
    return success;
  }
  static Status get_capture_status(Stream stream, CaptureStatus* status);
  static Status begin_capture(Stream stream, CaptureMode mode);
  static Status end_capture(Stream stream, Graph* graph);
  static Status instantiate(Executable* executable, Graph graph);
  static Status launch_graph(Executable executable, Stream stream);
  static Status destroy_graph(Graph graph);
  static constexpr auto destroy_executable = destroy_graph;

  static sr::detail::gpu::Properties properties_of(int device);
  /// See mock_generators.cpp.
  static constexpr sr::detail::gpu::GeneratorLibrary generators{"mockRAND",
                                                                "libmock_generators.so",
                                                                1,
                                                                2,
                                                                "create",
                                                                "destroy",
                                                                "set_stream",
                                                                "set_ordering",
                                                                "uniform_floats",
                                                                "uniform_doubles",
                                                                "normal_floats",
                                                                "normal_doubles"};
  static sr::detail::gpu::TorchStyleLaunch<Platform> torch_style();
  static Status launch_comparison(Stream stream, std::uint32_t thread_blocks, unsigned function,
                                  sr::detail::gpu::Disagreement* reports);

  template <class Kernel>
  static Status launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel);
};

}  // namespace emulated

using emulated::Platform;
