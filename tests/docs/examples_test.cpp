#include <map>
#include <random>

#include "helpers.hpp"
#include "shardrand/shardrand.hpp"

// The code that docs/ shows.
namespace {

namespace sr = shardrand;

TEST(Examples, Tour) {
  sr::Generator gen{sr::Gpu::named("rtx-4090"), 42};  // torch.manual_seed(42) on that card

  float x[6];
  sr::randn(sr::Cpu{}, gen, sr::View{x, {2, 3}});  // 0.1940, 2.1614...: its torch.randn(2, 3)

  // The next op draws a 2 GB embedding table for 64 ranks. Compute only the rows of rank 9.
  const sr::Shard rows{{128000, 8192}, sr::Mesh{64}, {sr::shard(0)}, 9};
  const sr::Draw table = gen.draw(sr::Normal{}, sr::DType::float16, rows, sr::Seeding::dtensor);
  std::vector<sr::Float16> mine(static_cast<std::size_t>(table.numel()));
  sr::fill(sr::Cpu{}, table, sr::View{mine.data(), table.shape()});

  const auto again = table.at<float>(500);  // one element, which needs no library linked

  EXPECT_NEAR(x[1], 2.1614, 5e-5);
  EXPECT_EQ(again, static_cast<float>(mine[500]));
}

TEST(Examples, Engine) {
  sr::Engine engine(/*seed=*/42, /*subsequence=*/7, /*offset=*/1ULL << 40);
  int die = std::uniform_int_distribution<int>(1, 6)(engine);

  EXPECT_TRUE(die >= 1 && die <= 6);
}

TEST(Examples, Recompute) {
  sr::Generator gen{sr::Gpu::named("a100"), 42};
  std::vector<std::vector<double>> masks;
  const auto forward = [&] {
    masks.push_back(values_of(gen.draw(sr::DropoutMask{}, sr::DType::float32, {64})));
  };

  const sr::State saved = gen.state();
  forward();
  {
    const sr::ScopedState recompute(gen, saved);
    forward();  // the same dropout masks
  }

  EXPECT_EQ(masks[0], masks[1]);
  EXPECT_EQ(gen.offset(), 4U);
}

TEST(Examples, Keys) {
  const sr::Key layer = sr::fold_in(sr::Key{42}, /*data=*/3);
  const sr::Draw weight = sr::draw(layer, sr::Normal{0, 0.02}, sr::DType::bfloat16, {4096, 4096});
  const sr::Draw columns = weight.slice({{}, {1024, 2048}});  // weight[:, 1024:2048]

  EXPECT_EQ(columns.at<double>(1024), weight.at<double>(4096 + 1024));
}

TEST(Examples, DeferredInitialisation) {
  const std::vector<std::pair<std::string, sr::Shape>> parameters = {
      {"embedding", {1 << 20, 1 << 14}}, {"layers.0.weight", {64, 48}}};
  const int rank = 1;

  // Walk the whole model, in the order that one process would. This takes no memory.
  sr::Generator gen{sr::Gpu::named("h100-sxm"), 42};
  std::map<std::string, sr::Draw> draws;
  for (const auto& [name, shape] : parameters) {
    draws.emplace(name, gen.draw(sr::Normal{0, 0.02}, sr::DType::float32, shape));
  }

  // Later, in any order, on any back end: only what this rank holds.
  const sr::Draw& whole = draws.at("layers.0.weight");
  const sr::Draw mine = whole.shard({whole.shape(), sr::Mesh{8}, {sr::shard(0)}, rank});
  std::vector<float> local(static_cast<std::size_t>(mine.numel()));
  sr::fill(sr::Cpu{}, mine, sr::View{local.data(), mine.shape()});

  EXPECT_EQ(local[0], whole.at<double>(8LL * 48));
}

}  // namespace
