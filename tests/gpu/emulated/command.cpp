// The `shardrand` command, whose `--backend cuda` is the emulated one. The environment plants
// faults:
//
//   WRONG_KERNEL=TEXT   Each fill that ends in a kernel whose name has this text...
//   WRONG_BYTE=N        ...flips the lowest bit of this byte of its output, if it has one.
//   OVERRUN=1           Each fill writes the byte after its output.
//   STUCK_GRAPH=1       A captured advance does nothing.
//   WRONG_FUNCTION=NAME That function's hardware is one step off for inputs above 1/2.
//
// MEMORY=BYTES sizes the GPU. With LIST_UNUSED=1, it ends by naming the kernels that it never
// launched.
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "cli.hpp"
#include "frontend/vendor_runtime.hpp"
#include "platform.hpp"

namespace {

namespace sr = shardrand;
using emulated::machine;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

struct Faulty {
  emulated::Queue* stream = nullptr;
};

void fill(const Faulty& backend, const sr::Draw& draw, const sr::View& out) {
  fill(emulated::Emulated{backend.stream}, draw, out);
  if (draw.numel() == 0) return;
  auto* const bytes = static_cast<unsigned char*>(out.data());
  const std::size_t size = static_cast<std::size_t>(draw.numel()) * size_of(draw.dtype());
  if (!setting("OVERRUN").empty()) bytes[size] = 0;
  const std::string kernel = setting("WRONG_KERNEL");
  if (kernel.empty() || machine.launches.back().kernel.find(kernel) == std::string::npos) return;
  if (const std::size_t byte = std::stoul(setting("WRONG_BYTE")); byte < size) bytes[byte] ^= 1;
}

void fill(const Faulty& backend, const std::vector<sr::Draw>& draws,
          const std::vector<sr::View>& views) {
  if (setting("WRONG_KERNEL").empty())
    return fill(emulated::Emulated{backend.stream}, draws, views);
  for (std::size_t i = 0; i < draws.size(); ++i) fill(backend, draws[i], views[i]);
}

void bernoulli(const Faulty& backend, sr::Generator& generator, const sr::ConstView& p,
               const sr::View& out) {
  bernoulli(emulated::Emulated{backend.stream}, generator, p, out);
}

void advance(const Faulty& backend, const sr::StateTensors& state, std::uint64_t increment) {
  if (backend.stream->captured && !setting("STUCK_GRAPH").empty()) return;
  advance(emulated::Emulated{backend.stream}, state, increment);
}

struct FaultyPlatform : Platform {
  using Backend = Faulty;
  static constexpr const char* name = "cuda";
};

}  // namespace

// Defined here, so that the linker leaves out the real one.
const sr::frontend::GpuRuntime& sr::frontend::gpu_runtime(Vendor vendor) {
  if (vendor == Vendor::amd) throw Error(Error::Kind::backend, "hip: it is not emulated");
  static const VendorRuntime<FaultyPlatform> runtime;
  return runtime;
}

int main(int argc, char** argv) {
  machine.largest_allocation = setting("MEMORY").empty() ? 64 << 20 : std::stoul(setting("MEMORY"));
  machine.hardware = [wrong = setting("WRONG_FUNCTION")](const std::string& function, float input,
                                                         float model) {
    return function == wrong && input > 0.5F ? std::nextafter(model, INFINITY) : model;
  };
  const int status = sr::cli::run(argc, argv, {});
  if (setting("LIST_UNUSED").empty()) return status;
  std::set<std::string> unused = emulated::compiled_kernels();
  for (const emulated::Launch& launch : machine.launches) unused.erase(launch.kernel);
  std::printf("%zu of %zu kernels unused\n", unused.size(), emulated::compiled_kernels().size());
  for (const std::string& kernel : unused) std::puts(kernel.c_str());
  return status;
}
