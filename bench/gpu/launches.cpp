// The cases of model_cycles.py. Each is a line of JSON, with the launches that an H100 would get.
#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "gpu/kernel_choice.hpp"
#include "instruments/gpu/torch_style.hpp"
#include "shardrand/keys.hpp"
#include "shardrand/typed_draw.hpp"

namespace shardrand::detail::gpu {

struct CurandPhilox;

namespace {

using Launches = std::vector<std::string>;

const Gpu h100 = Gpu::named("h100-sxm");
const auto one_wave = static_cast<std::uint32_t>(h100.wave() / thread_block_size);
const Shape weight{4096, 14336};
alignas(16) char never_written[32];

template <class... Arguments>
std::string launch_of(const std::string& kernel, std::uint32_t thread_blocks,
                      const Arguments&... arguments) {
  std::vector<unsigned char> bytes;
  const auto append = [&](const auto& argument) {
    constexpr std::size_t alignment = alignof(decltype(argument));
    bytes.resize(ceil_div(bytes.size(), alignment) * alignment);
    const auto* first = reinterpret_cast<const unsigned char*>(&argument);
    bytes.insert(bytes.end(), first, reinterpret_cast<const unsigned char*>(&argument + 1));
  };
  (append(arguments), ...);
  return fmt::format(R"({{"kernel": "{}", "thread_blocks": {}, "arguments": "{:02x}"}})", kernel,
                     thread_blocks, fmt::join(bytes, ""));
}

/// A runtime whose stream only lists what is launched on it.
struct Recorder {
  using Stream = Launches*;
  using Status = int;

  static constexpr const char* name = "recorder";
  static constexpr Vendor vendor = Vendor::nvidia;
  static constexpr Status success = 0;
  static const char* error_name(Status /*status*/) { return ""; }
  static constexpr auto error_text = error_name;
  static Status take_last_error() { return success; }

  template <class Kernel>
  static Status launch(Stream stream, std::uint32_t thread_blocks, const Kernel& kernel) {
    const std::unique_ptr<char, void (*)(void*)> type(
        abi::__cxa_demangle(typeid(Kernel).name(), nullptr, nullptr, nullptr), std::free);
    stream->push_back(launch_of(type.get(), thread_blocks, kernel));
    return success;
  }
};

/// A `limit` of 0 is none.
void print(const char* name, double limit, std::int64_t values, std::size_t value_bytes,
           const Launches& launches) {
  fmt::print(R"({{"name": "{}", "limit": {}, "values": {}, "value_bytes": {}, "launches": [{}]}})"
             "\n",
             name, limit, values, value_bytes, fmt::join(launches, ", "));
}

void print_fill(const char* name, double limit, const Draw& draw) {
  Launches launches;
  Launcher<Recorder> launcher(&launches, h100);
  KernelChoice<Recorder>(launcher, plan_of(draw), {never_written, draw.dtype(), draw.shape()})
      .enqueue();
  launcher.flush();
  print(name, limit, draw.numel(), size_of(draw.dtype()), launches);
}

template <class Element, bool Normal>
void print_peer(const char* name) {
  Launches launches;
  Recorder::launch(&launches, one_wave,
                   TorchStyleKernel<CurandPhilox, Element, Normal>{never_written, numel(weight)});
  print(name, 0, numel(weight), sizeof(Element), launches);
}

template <class Distribution>
Draw whole(const Distribution& distribution, DType dtype, const Shape& shape = weight) {
  return Generator(h100, 42).draw(distribution, dtype, shape);
}

/// The second of as many `bands` of columns.
Draw band_of(const Draw& draw, std::int64_t bands) {
  const std::int64_t columns = draw.shape()[1] / bands;
  return draw.slice({{}, {columns, 2 * columns}});
}

void print_fills() {
  const Normal normal{0, 0.02};
  print_fill("float32 uniform", 20, whole(Uniform{}, DType::float32));
  print_fill("float32 normal", 29.5, whole(normal, DType::float32));
  print_fill("bfloat16 uniform", 20, whole(Uniform{}, DType::bfloat16));
  print_fill("bfloat16 normal", 24, whole(normal, DType::bfloat16));
  print_fill("float16 normal", 24, whole(normal, DType::float16));
  print_fill("bfloat16 exponential", 23, whole(Exponential{}, DType::bfloat16));
  print_fill("float16 exponential", 23, whole(Exponential{}, DType::float16));
  print_fill("bool Bernoulli", 23, whole(Bernoulli{0.3}, DType::boolean));
  print_fill("int32 `randint`", 31, whole(RandInt{0, 50257}, DType::int32));
  print_fill("Dropout mask of float32", 20.5, whole(DropoutMask{0.1}, DType::float32));
  print_fill("Keyed float32 uniform", 25, draw(Key{42}, Uniform{}, DType::float32, weight));
  print_fill("Keyed bfloat16 normal, an eighth of the columns", 48,
             band_of(draw(Key{42}, normal, DType::bfloat16, weight), 8));
  print_fill("bfloat16 normal, half the columns of 4096×11008", 62,
             band_of(whole(normal, DType::bfloat16, {4096, 11008}), 2));
  print_fill("bfloat16 normal, an eighth of the columns", 84,
             band_of(whole(normal, DType::bfloat16), 8));
}

/// The kernels of tests/gpu/typed_kernels.cu and engine_kernel.cu.
void print_own_kernels() {
  const std::int64_t size = numel(weight);
  void* const data = never_written;
  const TypedDraw<Normal, float, 4> noise(whole(Normal{}, DType::float32));
  print("Typed draw: add normal noise to float32", 36, size, 4,
        {launch_of("perturb(", one_wave, data, 0.5F, noise)});
  const TypedDraw<DropoutMask, bool, 4> mask(whole(DropoutMask{0.1}, DType::float32));
  print("Typed draw: dropout and residual in float32", 27, size, 4,
        {launch_of("drop_and_add(", one_wave, data, data, 0.5F, mask)});
  print("`Engine::next_block`, for each word", 25, size, 4,
        {launch_of("engine_blocks(", one_wave, data, static_cast<unsigned>(size / 4), State{42})});
}

}  // namespace
}  // namespace shardrand::detail::gpu

int main() try {
  namespace gpu = shardrand::detail::gpu;
  gpu::print_fills();
  gpu::print_own_kernels();
  gpu::print_peer<float, false>("PyTorch-style float32 uniform");
  gpu::print_peer<float, true>("PyTorch-style float32 normal");
  gpu::print_peer<shardrand::BFloat16, true>("PyTorch-style bfloat16 normal");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
