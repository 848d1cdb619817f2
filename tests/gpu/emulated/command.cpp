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
#include "instruments/vendor_device.hpp"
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

std::size_t size_in_bytes(const sr::View& out) {
  return static_cast<std::size_t>(numel(out.shape())) * size_of(out.dtype());
}

void plant_wrong_bit(const sr::View& out) {
  const std::string kernel = setting("WRONG_KERNEL");
  if (kernel.empty() || machine.launches.back().kernel.find(kernel) == std::string::npos) return;
  const std::size_t byte = std::stoul(setting("WRONG_BYTE"));
  if (byte < size_in_bytes(out)) static_cast<unsigned char*>(out.data())[byte] ^= 1;
}

void run(const Faulty& backend, const sr::detail::Plan& plan, const sr::detail::Inputs& inputs,
         const sr::View& out) {
  run(emulated::Emulated{backend.stream}, plan, inputs, out);
  if (plan.numel() == 0) return;
  if (!setting("OVERRUN").empty()) static_cast<unsigned char*>(out.data())[size_in_bytes(out)] = 0;
  plant_wrong_bit(out);
}

void run(const Faulty& backend, const std::vector<const sr::detail::Plan*>& plans,
         const std::vector<sr::View>& views) {
  if (setting("WRONG_KERNEL").empty()) return run(emulated::Emulated{backend.stream}, plans, views);
  for (std::size_t i = 0; i < plans.size(); ++i) run(backend, *plans[i], {}, views[i]);
}

void run(const Faulty& backend, const sr::detail::Multinomial& op, const sr::View& out) {
  run(emulated::Emulated{backend.stream}, op, out);
  plant_wrong_bit(out);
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

// These are defined here, so that the linker leaves out the real ones.
const sr::runtime::GpuRuntime& sr::runtime::gpu_runtime(Vendor vendor) {
  if (vendor == Vendor::amd) throw Error(Error::Kind::backend, "hip: it is not emulated");
  static const VendorRuntime<FaultyPlatform> runtime;
  return runtime;
}

std::unique_ptr<sr::instruments::Device> sr::instruments::open_gpu(Vendor vendor) {
  static_cast<void>(runtime::gpu_runtime(vendor));
  return std::make_unique<VendorDevice<FaultyPlatform>>();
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
