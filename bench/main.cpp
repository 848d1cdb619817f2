#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdint>
#include <vector>

#include "harness.hpp"

namespace bench {
namespace {

void* mapped_memory(std::size_t bytes) {
  struct alignas(64) Line {
    char bytes[64];
  };
  static std::vector<Line> memory;
  if (memory.size() * sizeof(Line) < bytes) memory.assign(bytes / sizeof(Line) + 1, Line{{1}});
  return memory.data();
}

void measure(benchmark::State& state, const Case& which, const std::function<Body()>& prepare) {
  void* out = mapped_memory(static_cast<std::size_t>(which.elements) * size_of(which.dtype));
  const Body body = prepare();
  // UseRealTime() would do this too, but it adds to the name.
  const auto start = std::chrono::steady_clock::now();
  for ([[maybe_unused]] auto iteration : state) {
    body(out);
    benchmark::ClobberMemory();
  }
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  state.counters["items_per_second"] =
      static_cast<double>(which.elements) * static_cast<double>(state.iterations()) / wall.count();
}

}  // namespace

void add(const Case& which, const std::function<Body()>& prepare) {
  const std::string name = which.backend + "/" + which.sampler + "/" + to_string(which.dtype) +
                           "/" + std::to_string(which.elements) + "/" +
                           std::to_string(which.threads);
  benchmark::RegisterBenchmark(name.c_str(), measure, which, prepare)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  bench::add_cpu_cases();
  bench::add_host_cases();
  bench::add_identify_cases();
  bench::add_peer_cases();
  bench::add_gpu_cases();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
