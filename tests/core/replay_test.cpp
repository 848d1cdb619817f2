#include "shardrand/replay.hpp"

#include <stdexcept>

#include "helpers.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;

const sr::Gpu a100 = sr::Gpu::named("a100");

std::vector<double> next_values(sr::Generator& generator) {
  return values_of(generator.draw(sr::Uniform{}, DType::float32, {8}));
}

std::vector<double> values_at(const sr::State& state) {
  sr::Generator generator(a100, state);
  return next_values(generator);
}

TEST(PhiloxRand, IsRandAtAStateWithPyTorchsIncrement) {
  const auto [draw, increment] = sr::philox_rand(a100, {3, 40}, DType::float32, {8});
  EXPECT_EQ(values_of(draw), values_at({3, 40}));
  EXPECT_EQ(increment, 4U);

  const sr::PhiloxRand wide = sr::philox_rand(a100, {}, DType::float64, {500'000});
  EXPECT_EQ(wide.increment, 4U);
  EXPECT_EQ(wide.draw.increment(), 8U);
  const sr::PhiloxRand giant = sr::philox_rand(a100, {}, DType::float32, {(1 << 29) + 1});
  EXPECT_EQ(giant.increment, 2428U);
  EXPECT_EQ(giant.draw.increment(), 4860U);
  EXPECT_EQ(sr::philox_rand(a100, {}, DType::float32, {0}).increment, 0U);
}

TEST(ScopedState, RunsFromASavedStateAndRestores) {
  sr::Generator generator(a100, 1);
  const sr::State saved = generator.state();
  const std::vector<double> forward = next_values(generator);
  {
    const sr::ScopedState recompute(generator, saved);
    EXPECT_EQ(next_values(generator), forward);
    generator.manual_seed(99);
  }
  EXPECT_EQ(generator.state(), (sr::State{1, 4}));

  const auto fail = [&] {
    const sr::ScopedState fork(generator);
    next_values(generator);
    throw std::runtime_error("the op failed");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  EXPECT_REFUSED(sr::ScopedState(generator, {5, 3}), "offset");
  EXPECT_EQ(generator.state(), (sr::State{1, 4}));
}

TEST(ScopedAlias, AdvancesTheOtherGenerator) {
  sr::Generator generator(a100, 1);
  sr::Generator other(a100, sr::State{2, 8});
  {
    const sr::ScopedAlias alias(generator, other);
    EXPECT_EQ(next_values(generator), values_at({2, 8}));
  }
  EXPECT_EQ(generator.state(), (sr::State{1, 0}));
  EXPECT_EQ(other.state(), (sr::State{2, 12}));
  {
    const sr::ScopedAlias itself(other, other);
    next_values(other);
  }
  EXPECT_EQ(other.offset(), 16U);
}

TEST(ScopedShard, RunsAtTheStartAndEndsAtTheEnd) {
  const sr::Shard owner{{8, 16}, {2, 2}, {sr::shard(0), sr::shard(1)}, 3};
  sr::Generator generator(a100, sr::State{1, 4});
  {
    const sr::ScopedShard region(generator, owner);
    EXPECT_EQ(next_values(generator), values_at({1, 100}));
    EXPECT_EQ(next_values(generator), values_at({1, 104}));
  }
  EXPECT_EQ(generator.offset(), 132U);

  const auto fail = [&] {
    const sr::ScopedShard region(generator, owner);
    throw std::runtime_error("the op failed");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  EXPECT_EQ(generator.offset(), 132U);

  generator.set_offset(UINT64_MAX - 99);
  EXPECT_REFUSED(sr::ScopedShard(generator, owner), "offset");
  EXPECT_EQ(generator.offset(), UINT64_MAX - 99);
}

}  // namespace
