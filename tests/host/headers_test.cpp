#include "recorded.hpp"

namespace {

namespace sr = shardrand;

TEST(HostHeaders, GiveWhatPyTorchGave) { expect_recorded_results(sr::Serial{}); }

TEST(HostHeaders, Example) {
  sr::HostGenerator gen{sr::HostCpu::x86, 42};  // torch.manual_seed(42)

  std::vector<float> latent(16384);
  sr::randn(sr::Serial{}, gen, sr::View{latent, {1, 4, 64, 64}});  // 1.9269, 1.4873...

  const sr::HostDraw table = gen.draw(sr::Normal{0, 0.02}, sr::DType::float32, {1000000, 10000});
  std::vector<float> last_row(10000);
  sr::fill(sr::Serial{}, table.slice({{-1}}), sr::View{last_row, {1, 10000}});

  EXPECT_NEAR(latent[0], 1.9269, 1e-4);
  EXPECT_NEAR(latent[1], 1.4873, 1e-4);
  gen.manual_seed(42);
  gen.discard(16384 + 9999990000);
  std::vector<float> expected(10000);
  sr::fill(sr::Serial{}, gen, sr::Normal{0, 0.02}, expected);
  EXPECT_EQ(last_row, expected);
}

}  // namespace
