// The CUDA cases alone, for the bundle: shardrand_bench is built for this machine's CPU.
#include <benchmark/benchmark.h>

#include "gpu_cases.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  bench::add_cuda_cases();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
