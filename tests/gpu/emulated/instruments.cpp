// The kernels of `bench` and `verify`, with stand-ins for what only a vendor has.
#include "instruments/gpu/special_functions.hpp"
#include "instruments/gpu/torch_style.hpp"
#include "platform.hpp"
#include "shardrand/engine.hpp"

namespace emulated {
namespace {

namespace gpu = sr::detail::gpu;

/// The kernel is told of `claimed_groups`.
template <class Kernel>
Status run(const Kernel& kernel, std::uint32_t thread_blocks, std::uint32_t claimed_thread_blocks) {
  for (std::uint32_t thread_block = 0; thread_block < thread_blocks; ++thread_block) {
    for (std::uint32_t member = 0; member < gpu::thread_block_size; ++member) {
      kernel({thread_block, claimed_thread_blocks, member});
    }
  }
  return Status::success;
}

/// Its values are only timed.
struct Philox {
  sr::Engine engine;

  Philox(std::uint64_t seed, std::uint64_t subsequence, std::uint64_t offset)
      : engine(seed, subsequence, offset) {}
  template <class Values>
  void uniforms(Values& values) {
    for (auto& value : values) value = static_cast<float>(engine()) * 0x1p-32F;
  }
  template <class Values>
  void normals(Values& values) {
    uniforms(values);
  }
};

struct Unit {
  template <class Function>
  static float evaluate(float input) {
    const float model = Function::model(input);
    return machine.hardware ? machine.hardware(Function::name, input, model) : model;
  }
};

}  // namespace

gpu::TorchStyleLaunch<Platform> Platform::torch_style() {
  return [](Stream /*stream*/, std::uint32_t thread_blocks, const gpu::PeerFill& fill) {
    return gpu::with_torch_style_kernel<Philox>(
        fill, [&](const auto& kernel) { return run(kernel, thread_blocks, thread_blocks); });
  };
}

// A CPU would take a minute over every input, so each thread skips most of its share.
Status Platform::launch_comparison(Stream /*stream*/, std::uint32_t thread_blocks,
                                   unsigned function, gpu::Disagreement* reports) {
  return sr::detail::visit_kind(gpu::SpecialFunctions{}, function, [&](auto tag) {
    using Kernel = gpu::ComparisonKernel<typename decltype(tag)::Type, Unit>;
    return run(Kernel{reports}, thread_blocks,
               thread_blocks * (decltype(tag)::Type::inputs / 330'000));
  });
}

}  // namespace emulated
