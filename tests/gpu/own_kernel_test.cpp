#include "own_kernel_check.hpp"
#include "typed_kernels.hpp"

void launch_add_noise(float* x, const shardrand::Draw& noise);
void launch_first_words(std::uint32_t* words, unsigned threads, const shardrand::State& state);
void launch_triton_values(float* pairs, unsigned threads, std::uint64_t seed);

TEST(OwnKernel, UsesTheHeadersAlone) {
  if (const std::string obstacle = missing_gpu(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  check_add_noise(launch_add_noise);
  check_first_words(launch_first_words);
  check_triton_values(launch_triton_values);
}

const void* typed_kernel(const std::string& name);

void run_typed_kernel(const std::string& name, std::uint32_t thread_blocks,
                      std::vector<void*> arguments) {
  must(Platform::launch_kernel(typed_kernel(name), dim3(thread_blocks), dim3(32), arguments.data(),
                               0, nullptr));
}
