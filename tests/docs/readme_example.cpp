#include <cstdio>
#include <shardrand/shardrand.hpp>
#include <vector>

namespace sr = shardrand;

int main() {  // NOLINT(bugprone-exception-escape): one fails the test
  sr::Generator gen{sr::Gpu::named("h100-sxm"), /*seed=*/42};

  // torch.randn(1, 16, 128, 128, device="cuda"), on a CPU
  std::vector<float> noise(262144);
  sr::randn(sr::Cpu{}, gen, sr::View{noise.data(), {1, 16, 128, 128}});

  // Rank 5's shard of an FSDP + tensor-parallel weight. Nothing is computed yet.
  sr::Shard shard{{4096, 4096}, sr::Mesh{4, 2}, {sr::strided_shard(0, 2), sr::shard(0)}, 5};
  sr::Draw draw = gen.draw(sr::Normal{0, 0.02}, sr::DType::bfloat16, shard, sr::Seeding::dtensor);

  std::vector<sr::BFloat16> weight(512UL * 4096);
  sr::fill(sr::Cpu{}, draw, sr::View{weight.data(), draw.shape()});
  float one = draw.at<float>(12345);  // any single element, from the headers alone

  std::printf("%.4f %.4f\n", noise[0], noise[1]);
  return one == static_cast<float>(weight[12345]) ? 0 : 1;
}
