#include <cstdio>
#include <shardrand/shardrand.hpp>

int main() {  // NOLINT(bugprone-exception-escape): one fails the test
  namespace sr = shardrand;
  sr::Generator generator{sr::Gpu::named("a100"), 0};
  std::printf("%.4f\n", generator.draw(sr::Normal{}, sr::DType::float32, {3}).at<double>(2));
}
