#include <cstdio>
#include <shardrand/shardrand.hpp>

int main() {  // NOLINT(bugprone-exception-escape): one fails the test
  shardrand::Generator gen{shardrand::Gpu::named("rtx-4090"), 42};
  float x[3];
  shardrand::randn(shardrand::Cpu{}, gen, shardrand::View{x});
  std::printf("%.4f %.4f %.4f\n", x[0], x[1], x[2]);
}
