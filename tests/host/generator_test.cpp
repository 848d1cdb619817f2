#include <numeric>
#include <random>

#include "cpu/simd/on_target.hpp"
#include "recorded.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;

constexpr sr::HostCpu x86 = sr::HostCpu::x86;

/// Before 2.7, an integer of any 32-bit range is one word.
std::uint32_t next_word(const sr::HostState& state) {
  sr::HostGenerator generator({x86, sr::Torch(2, 6)}, state);
  std::uint32_t word[1];
  fill(sr::Serial{}, generator, sr::RandInt{0, 1LL << 32}, sr::View(word));
  return word[0];
}

std::vector<float> floats_of(const sr::HostDraw& draw, int threads = 1) {
  std::vector<float> values(static_cast<std::size_t>(draw.numel()));
  fill(sr::Cpu{threads}, draw, sr::View{values.data(), draw.shape()});
  return values;
}

TEST(Host, EveryTargetGivesWhatPyTorchGave) {
  for (const std::int64_t target : runnable_targets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    const OnTarget chosen(target);
    expect_recorded_results(sr::Cpu{});
  }
}

TEST(Host, SkipsAndJumpsLandOnTheStandardEnginesWords) {
  for (const std::uint64_t distance :
       {0U, 1U, 623U, 624U, 625U, 2497U, 1U << 22, (1U << 22) + 1, 624U * 7000, 20000003U}) {
    for (const std::uint64_t before : {0U, 5U, 624U}) {
      sr::HostGenerator generator(x86, (7ULL << 32) + 42);
      generator.discard(before);
      generator.discard(distance);
      std::mt19937 standard(42);
      standard.discard(before + distance);
      EXPECT_EQ(next_word(generator.state()), standard()) << before << " + " << distance;
    }
  }
}

TEST(Host, AJumpLeavesEveryByteThatSmallStepsDo) {
  sr::HostGenerator jumping(x86, 1);
  sr::HostGenerator stepping = jumping;
  jumping.discard(std::uint64_t{624} * 8000);
  for (int step = 0; step < 8000; ++step) stepping.discard(624);
  EXPECT_TRUE(jumping.state() == stepping.state());
}

TEST(Host, LongJumpsAddUp) {
  sr::HostGenerator once(x86, 1);
  sr::HostGenerator twice = once;
  once.discard(UINT64_MAX);
  twice.discard(0x9E3779B97F4A7C15);
  EXPECT_TRUE(once.state() != twice.state());
  twice.discard(UINT64_MAX - 0x9E3779B97F4A7C15);
  EXPECT_TRUE(once.state() == twice.state());
}

TEST(Host, SlicesAndShardsArePartsOfTheWhole) {
  const sr::Shape shape{13, 7, 101};
  std::mt19937 dice(1);
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(dice() >> 1) % end; };
  for (const sr::Strides& strides : {contiguous_strides(shape), sr::Strides{1, 1313, 13}}) {
    sr::HostGenerator generator(x86, 3);
    generator.draw(sr::Normal{}, DType::float32, {3});  // keeps a normal
    for (const sr::HostDraw& whole :
         {generator.draw(sr::Normal{}, DType::float32, shape, strides),
          generator.draw(sr::Uniform{}, DType::float32, shape, strides)}) {
      const std::vector<float> all = floats_of(whole);
      const auto expect_part = [&](const sr::HostDraw& part, const auto& coordinate) {
        std::vector<float> expected;
        const sr::Shape& local = part.shape();
        for (std::int64_t i = 0; i < part.numel(); ++i) {
          const std::int64_t number = coordinate(0, i / local[2] / local[1]) * 707 +
                                      coordinate(1, i / local[2] % local[1]) * 101 +
                                      coordinate(2, i % local[2]);
          expected.push_back(all[static_cast<std::size_t>(number)]);
        }
        EXPECT_EQ(floats_of(part), expected) << to_string(local);
      };
      for (int trial = 0; trial < 100; ++trial) {
        std::vector<sr::Range> box;
        for (const std::int64_t size : shape) {
          const std::int64_t start = below(size);
          box.push_back(
              {start, trial % 2 == 0 ? size : start + below(size - start + 1), 1 + below(3)});
        }
        expect_part(whole.slice(box), [&](std::size_t dim, std::int64_t position) {
          return box[dim].start + position * box[dim].step;
        });
      }
      for (int rank = 0; rank < 6; ++rank) {
        const sr::Shard owner{shape, sr::Mesh{2, 3}, {sr::shard(0), sr::strided_shard(2, 4)}, rank};
        expect_part(whole.shard(owner), [&](int dim, std::int64_t position) {
          return owner.global_index(dim, position);
        });
      }
    }
  }
}

TEST(Host, ThreadsChangeNeitherValuesNorState) {
  // The last thread jumps, and no thread starts on a whole batch.
  constexpr std::int64_t count = 6000007;
  for (const std::int64_t stride : {1, 2}) {
    const std::int64_t size = stride == 1 ? count : count / 10;
    sr::HostGenerator drawing(x86, 5);
    sr::HostGenerator filling = drawing;
    const auto expected = floats_of(drawing.draw(sr::Normal{}, DType::float32, {size}, {stride}));
    std::vector<float> memory(static_cast<std::size_t>(size * stride));
    randn(sr::Cpu{7}, filling, sr::View{memory.data(), {size}, {stride}});
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(memory[i * static_cast<std::size_t>(stride)], expected[i]) << i;
    }
    EXPECT_TRUE(drawing.state() == filling.state());
  }
}

TEST(Host, PermutationsAreFisherAndYatess) {
  for (const std::uint32_t length : {0U, 1U, 2U, 5000U}) {
    std::vector<std::int64_t> expected(length);
    std::iota(expected.begin(), expected.end(), 0);
    std::mt19937 standard(9);
    for (std::uint32_t i = 0; i + 1 < length; ++i) {
      std::swap(expected[i], expected[i + standard() % (length - i)]);
    }
    sr::HostGenerator generator(x86, 9);
    sr::HostGenerator skipping = generator;
    std::vector<std::int64_t> values(length);
    randperm(sr::Cpu{}, generator, values);
    skip_randperm(skipping, DType::int64, length);
    EXPECT_EQ(values, expected);
    EXPECT_EQ(next_word(generator.state()), standard());
    EXPECT_TRUE(generator.state() == skipping.state());
  }
}

TEST(Host, StatesSurviveTheirBytes) {
  sr::HostGenerator generator(x86, -1);
  for (int op = 0; op < 3; ++op) {
    const auto bytes = generator.state().to_bytes();
    sr::HostGenerator copy(x86, sr::HostState::from_bytes(bytes.data(), bytes.size()));
    EXPECT_EQ(copy.state().seed(), UINT64_MAX);
    EXPECT_EQ(floats_of(copy.draw(sr::Normal{}, DType::float32, {3})),
              floats_of(generator.draw(sr::Normal{}, DType::float32, {3})));
  }
  // The count of unused words, the mark of a seed, the next word, and a word's upper half.
  for (const std::size_t position : {8U, 12U, 17U, 28U}) {
    auto bytes = generator.state().to_bytes();
    bytes[position] ^= 1;
    EXPECT_REFUSED(sr::HostState::from_bytes(bytes.data(), bytes.size()), "state", "other bytes");
  }
  EXPECT_REFUSED(sr::HostState::from_bytes(sr::State{}.to_bytes().data(), 16), "state", "GPU");
}

TEST(Host, RefusalsNameTheirReasonAndChangeNothing) {
  sr::HostGenerator generator({x86, sr::Torch(2, 6)}, 1);
  std::vector<float> out(4, 7);
  EXPECT_REFUSED(fill(sr::Cpu{}, generator, sr::Bernoulli{}, out), "torch", "oneMKL");
  EXPECT_REFUSED(fill(sr::Cpu{}, generator, sr::Exponential{}, out), "torch", "oneMKL");
  EXPECT_REFUSED(fill(sr::Cpu{}, generator, sr::Cauchy{}, out), "distribution", "Cauchy");
  EXPECT_REFUSED(fill(sr::Cpu{}, generator, sr::Normal{0, -1}, out), "std");
  EXPECT_REFUSED(fill(sr::Cpu{}, generator, sr::Uniform{1, 0}, out), "low");
  EXPECT_REFUSED(rand(sr::Cpu{-1}, generator, out), "threads");
  EXPECT_REFUSED(generator.draw(sr::Normal{}, DType::int32, {4}), "dtype");
  EXPECT_REFUSED(skip_randperm(generator, DType::int64, UINT32_MAX / 20), "shape", "214748363");
  EXPECT_REFUSED(skip_randperm(generator, DType::uint8, 257), "shape", "256");
  const sr::HostDraw five = sr::HostGenerator(x86, 1).draw(sr::Uniform{}, DType::float32, {5});
  EXPECT_REFUSED(fill(sr::Cpu{}, five, out), "view", "(5,)");
  EXPECT_TRUE(generator.state() == sr::HostState(1));
  EXPECT_EQ(out, std::vector<float>(4, 7));
}

}  // namespace
