#include <cuda_runtime_api.h>

#include <cstdio>
#include <shardrand/shardrand.hpp>

namespace sr = shardrand;

// Prints torch.rand(1) for seed 0, and fails unless a graph gives that value and then another.
int main() try {
  cudaStream_t stream = nullptr;
  float* x = nullptr;
  std::int64_t* state = nullptr;
  cudaStreamCreate(&stream);
  cudaMalloc(reinterpret_cast<void**>(&x), 1024 * sizeof *x);
  cudaMalloc(reinterpret_cast<void**>(&state), 2 * sizeof *state);
  cudaMemset(state, 0, 2 * sizeof *state);
  const auto first_value = [x] {
    float value = 0;
    cudaMemcpy(&value, x, sizeof value, cudaMemcpyDeviceToHost);
    return value;
  };

  const sr::Cuda cuda{stream};
  sr::Generator gen{sr::current_gpu(cuda), /*seed=*/0};  // or any GPU by name
  sr::rand(cuda, gen, sr::View{x, {1024}});              // torch.rand(1024, device="cuda")
  const float eager = first_value();

  sr::Generator graph_gen{sr::current_gpu(cuda), sr::StateTensors{{state, {1}}, {state + 1, {1}}}};
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  sr::rand(cuda, graph_gen, sr::View{x, {1024}});
  sr::advance(cuda, graph_gen);  // once, at the end
  cudaStreamEndCapture(stream, &graph);

  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, stream);
  const float replayed = first_value();
  cudaGraphLaunch(executable, stream);
  std::printf("%.4f\n", eager);
  return replayed == eager && first_value() != eager ? 0 : 1;
} catch (const sr::Error& error) {
  std::puts(error.what());
}
