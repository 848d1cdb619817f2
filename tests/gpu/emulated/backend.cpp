#include <typeinfo>

#include "demangle.hpp"
#include "gpu/dispatch.hpp"
#include "gpu/multinomial.hpp"
#include "platform.hpp"

namespace emulated {
namespace {

using sr::detail::gpu::Thread;

Status enqueue(Queue* stream, std::uint32_t thread_blocks, const std::type_info& type,
               const void* kernel, std::size_t size,
               void (*run_thread)(const void*, const Thread&)) {
  if (thread_blocks == 0 || thread_blocks > INT32_MAX)
    return machine.last_error = Status::invalid_grid;
  if (machine.launch_status != Status::success) return machine.last_error = machine.launch_status;
  bind_context();
  const Launch launch{demangle(type.name()), thread_blocks, machine.current};
  machine.launches.push_back(launch);

  const std::vector<char> bytes(static_cast<const char*>(kernel),
                                static_cast<const char*>(kernel) + size);
  const auto run = [=] {
    if (machine.executor) return machine.executor(launch, bytes.data());
    for (std::uint32_t thread_block = 0; thread_block < thread_blocks; ++thread_block) {
      for (std::uint32_t member = 0; member < sr::detail::gpu::thread_block_size; ++member) {
        run_thread(bytes.data(), {thread_block, thread_blocks, member});
      }
    }
  };
  if (stream != nullptr && stream->captured) {
    stream->captured->emplace_back(run);
  } else if (machine.runs_kernels) {
    run();
  }
  return Status::success;
}

template <class Kernel>
const bool is_listed = compiled_kernels().insert(demangle(typeid(Kernel).name())).second;

}  // namespace

template <class Kernel>
Status Platform::launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel> && sizeof kernel <= 4096,
                "a GPU takes its arguments as at most 4 KiB of bytes");
  static_cast<void>(is_listed<Kernel>);
  return enqueue(stream, thread_blocks, typeid(Kernel), &kernel, sizeof kernel,
                 [](const void* bytes, const Thread& thread) {
                   (*static_cast<const Kernel*>(bytes))(thread);
                 });
}

sr::Gpu current_gpu(const Emulated& /*backend*/) {
  return sr::detail::gpu::current_gpu<Platform>();
}

void run(const Emulated& backend, const sr::detail::Plan& plan, const sr::detail::Inputs& inputs,
         const sr::View& out) {
  sr::detail::gpu::run<Platform>(backend, plan, inputs, out);
}

void run(const Emulated& backend, const std::vector<const sr::detail::Plan*>& plans,
         const std::vector<sr::View>& views) {
  sr::detail::gpu::run<Platform>(backend, plans, views);
}

void run(const Emulated& backend, const sr::detail::Multinomial& op, const sr::View& out) {
  sr::detail::gpu::run<Platform>(backend, op, out);
}

void advance(const Emulated& backend, const sr::StateTensors& state, std::uint64_t increment) {
  sr::detail::gpu::advance<Platform>(backend, state, increment);
}

}  // namespace emulated
