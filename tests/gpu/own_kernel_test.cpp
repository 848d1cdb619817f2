#include "own_kernel_check.hpp"

void launch_add_noise(float* x, const shardrand::Draw& noise);
void launch_first_words(std::uint32_t* words, unsigned threads, const shardrand::State& state);

TEST(OwnKernel, UsesTheHeadersAlone) {
  if (const std::string obstacle = missing_gpu(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  check_add_noise(launch_add_noise);
  check_first_words(launch_first_words);
}
