#include <cstdio>
#include <shardrand/shardrand.hpp>
#include <vector>

namespace sr = shardrand;

int main() {  // NOLINT(bugprone-exception-escape): one fails the test
  sr::Generator gen{sr::Gpu::named("rtx-4090"), 42};  // torch.manual_seed(42) on that card

  float x[6];
  sr::randn(sr::Cpu{}, gen, sr::View{x, {2, 3}});  // 0.1940, 2.1614...: its torch.randn(2, 3)

  // The next op draws a 2 GB embedding table for 64 ranks. Compute only the rows of rank 9.
  const sr::Shard rows{{128000, 8192}, sr::Mesh{64}, {sr::shard(0)}, 9};
  const sr::Draw table = gen.draw(sr::Normal{}, sr::DType::float16, rows, sr::Seeding::dtensor);
  std::vector<sr::Float16> mine(static_cast<std::size_t>(table.numel()));
  sr::fill(sr::Cpu{}, table, sr::View{mine.data(), table.shape()});

  const auto again = table.at<float>(500);  // one element, which needs no library linked

  std::printf("%.4f %.4f\n", x[0], x[1]);
  return again == static_cast<float>(mine[500]) ? 0 : 1;
}
