// The cases of `shardrand bench` on each GPU back end that can run, one at a time and with more
// dtypes and sizes. Names are BACKEND/CASE/DTYPE/ELEMENTS.
#include <benchmark/benchmark.h>

#include "bench/cases.hpp"
#include "bench/entries.hpp"
#include "harness.hpp"
#include "instruments/device.hpp"
#include "shardrand/fill.hpp"

namespace bench {
namespace {

namespace sr = shardrand;
using sr::cli::Drawing;
using sr::cli::sized;
using sr::instruments::Device;
using sr::instruments::Work;

class GpuCases {
 public:
  explicit GpuCases(std::shared_ptr<Device> device) : device_(std::move(device)) {
    common_.set("seed", "42");
    common_.set("gpu", device_->facts().gpu.value_or(""));
  }

  void add_all() const {
    for (const char* sampler : {"rand", "randn"}) {
      for (const std::string dtype : {"float32", "bfloat16", "float16", "float64"}) {
        for (int power = 10; power <= 30; power += 2) {
          add_draw(sampler, sized(sampler + (" --dtype " + dtype), std::int64_t{1} << power));
        }
      }
    }
    for (const auto& [name, command] : sr::cli::sampler_cases()) {
      if (name != "rand" && name != "randn") add_draw(name, sized(command, 1 << 26));
    }
    for (const auto& [name, command] : sr::cli::layout_cases()) add_draw("randn:" + name, command);
    add_many_tensors(true);
    add_many_tensors(false);
  }

 private:
  void add_draw(const std::string& name, const std::string& command) const {
    const Drawing drawing(command, common_);
    const sr::Draw draw = drawing.first();
    add(name, draw.dtype(), draw.numel(),
        [device = device_, drawing](void* out) { return filling(*device, drawing, out); });
  }

  /// A model's small parameters, drawn and then filled in one call, or in a call each.
  void add_many_tensors(bool as_list) const {
    constexpr std::int64_t count = 3000;
    constexpr std::int64_t size = 1024;
    const Drawing drawing(sized("randn --std 0.02 --dtype bfloat16", size), common_);
    const auto work_for = [=, device = device_](void* out) -> Work {
      return [=, generator = drawing.generator()]() mutable {
        std::vector<sr::Draw> draws;
        std::vector<sr::View> views;
        for (std::int64_t i = 0; i < count; ++i) {
          draws.push_back(drawing.next(generator));
          views.emplace_back(static_cast<sr::BFloat16*>(out) + i * size, sr::Shape{size});
          if (!as_list) sr::fill(device->backend(), draws.back(), views.back());
        }
        if (as_list) sr::fill(device->backend(), draws, views);
      };
    };
    add(as_list ? "many:one-list" : "many:single-calls", sr::DType::bfloat16, count * size,
        work_for);
  }

  void add(const std::string& name, sr::DType dtype, std::int64_t size,
           const std::function<Work(void* out)>& work_for) const {
    const auto run = [=, device = device_](benchmark::State& state) {
      try {
        const auto out = device->allocate(static_cast<std::size_t>(size) * size_of(dtype));
        const std::vector<Work> works{work_for(out.get())};
        for ([[maybe_unused]] auto iteration : state) {
          const auto timings = sr::instruments::measure(*device, works, 0.1)[0];
          state.SetIterationTime(timings.hot.seconds);
          state.counters["cold_seconds"] = timings.cold.seconds;
        }
        state.SetItemsProcessed(size);
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
      }
    };
    const std::string full_name =
        device_->facts().backend + "/" + name + "/" + to_string(dtype) + "/" + std::to_string(size);
    benchmark::RegisterBenchmark(full_name.c_str(), run)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }

  std::shared_ptr<Device> device_;
  sr::cli::Options common_;
};

}  // namespace

void add_gpu_cases() {
  for (const sr::Vendor vendor : {sr::Vendor::nvidia, sr::Vendor::amd}) {
    std::shared_ptr<Device> device;
    try {
      device = sr::instruments::open_gpu(vendor);
    } catch (const sr::Error& error) {
      benchmark::AddCustomContext("skipped " + to_string(vendor), error.what());
      continue;
    }
    benchmark::AddCustomContext(device->facts().backend, device->facts().name);
    GpuCases(device).add_all();
  }
}

}  // namespace bench
