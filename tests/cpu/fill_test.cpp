#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>
#include <map>
#include <numeric>
#include <thread>

#include "cases.hpp"
#include "cpu/simd/on_target.hpp"
#include "helpers.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/engine.hpp"
#include "shardrand/keys.hpp"

namespace {

namespace sr = shardrand;
using cases::Bytes;
using sr::DType;

const sr::Gpu t4 = sr::Gpu::named("t4");

Bytes filled(const sr::Draw& draw, int threads) {
  Bytes bytes(static_cast<std::size_t>(draw.numel()) * size_of(draw.dtype()), 0xA5);
  sr::fill(sr::Cpu{threads}, draw, {bytes.data(), draw.dtype(), draw.shape()});
  return bytes;
}

/// Large enough for several threads.
sr::Draw large_draw(std::uint64_t seed) {
  return sr::Generator(t4, seed).draw(sr::Normal{}, DType::float32, {800'003});
}

TEST(Threads, NeverChangeAValue) {
  sr::Generator generator(t4, 1);
  const std::vector<sr::Key> keys = sr::split(sr::Key{1}, 700);
  const std::int64_t middle = 1LL << 32;
  const std::vector<sr::Draw> draws = {
      large_draw(1),
      sr::Generator(sr::Gpu::named("mi300x"), 1).draw(sr::Uniform{}, DType::float16, {600'001}),
      sr::Generator(sr::Gpu::named("nvidia:1:256"), 1)
          .draw(sr::Uniform{}, DType::float64, {600'001}),
      generator.draw(sr::Uniform{}, DType::float32, {2000, 1500}).slice({{7}, {333, 777}}),
      generator.draw(sr::Uniform{}, DType::complex64, {700, 600}, {1, 700}),
      generator.draw(sr::Uniform{}, DType::float32, {2 * middle})
          .slice({{middle - 400'001, middle + 400'000}}),
      generator.draw(sr::DropoutMask{}, DType::bfloat16, {1'000'000}).slice({{5, -3}}),
      sr::draw(sr::Key{1}, sr::Uniform{}, DType::float32, {6'000'000})
          .slice({{3'800'001, 4'600'000}}),
      sr::draw({keys.data(), {700, 1}}, sr::Uniform{}, DType::float32, {700, 1001}),
      sr::draw({keys.data(), {700, 1, 1}}, sr::Uniform{}, DType::float32, {700, 3, 301})
          .slice({{}, {}, {1}}),
      sr::draw({keys.data(), {1, 700, 1}}, sr::Uniform{}, DType::float32, {200, 700, 5}),
      generator.draw(sr::Uniform{}, DType::float32, {1'200'001}).slice({{1, {}, 2}}),
      generator.draw(sr::Uniform{}, DType::float32, {600'000, 999}).slice({{}, {7, 8}}),
  };
  for (const sr::Draw& draw : draws) {
    const Bytes alone = filled(draw, 1);
    for (const int threads : {0, 2, 7}) {
      EXPECT_TRUE(filled(draw, threads) == alone) << to_string(draw.shape()) << " on " << threads;
    }
  }
}

/// Fills in pieces that are too small for whole iterations, a transposer or stores that bypass the
/// cache.
Bytes filled_in_pieces(const sr::Draw& draw, std::int64_t rows) {
  Bytes bytes;
  for (std::int64_t row = 0; row < draw.shape()[0]; row += rows) {
    const Bytes piece = filled(draw.slice({{row, std::min(row + rows, draw.shape()[0])}}), 1);
    bytes.insert(bytes.end(), piece.begin(), piece.end());
  }
  return bytes;
}

testing::AssertionResult fills_alike_when_shifted(const sr::Draw& draw, const Bytes& expected,
                                                  std::size_t elements, int threads) {
  Bytes memory(expected.size() + 256, 0xA5);
  const std::size_t start =
      -reinterpret_cast<std::uintptr_t>(memory.data()) % 64 + 64 + elements * size_of(draw.dtype());
  sr::fill(sr::Cpu{threads}, draw, {memory.data() + start, draw.dtype(), draw.shape()});
  Bytes wanted(memory.size(), 0xA5);
  std::memcpy(wanted.data() + start, expected.data(), expected.size());
  if (memory == wanted) return testing::AssertionSuccess();
  return testing::AssertionFailure() << to_string(draw.shape()) << " shifted by " << elements;
}

TEST(Stacks, ServeAnyStartStepAndAlignmentAcrossTheCarry) {
  const sr::Gpu gpu = sr::Gpu::named("nvidia:3:1536");
  cases::Dice dice(3);
  for (int trial = 0; trial < 40; ++trial) {
    cases::Op op = dice.op(1);
    op.profile.gpu = gpu;
    op.state.offset = (4ULL << 32) - 4 * static_cast<std::uint64_t>(dice.between(0, 30));
    op.shape = {dice.between(30'000, 400'000)};
    op.strides = {1};
    const sr::Draw draw = op.draw().slice(
        {{dice.between(0, 20'000), {}, dice.one_of<std::int64_t>({1, 1, 2, 3, 4, 6})}});
    const auto shift = static_cast<std::size_t>(dice.between(0, 3));
    EXPECT_TRUE(fills_alike_when_shifted(draw, filled_in_pieces(draw, 1000), shift, trial % 3))
        << op.describe();
  }
}

TEST(LargeFills, BypassTheCacheWithTheSameValues) {
  sr::Generator generator(t4, 5);
  const std::pair<sr::Draw, std::int64_t> draws[] = {
      {generator.draw(sr::Uniform{}, DType::float32, {8'500'001}), 100'000},
      {generator.draw(sr::Uniform{-1, 2}, DType::float64, {4'300'001}), 100'000},
      {generator.draw(sr::Normal{}, DType::float32, {8'500'001}), 100'000},
      {generator.draw(sr::Normal{0, 0.02}, DType::bfloat16, {17'000'001}), 100'000},
      {generator.draw(sr::Uniform{}, DType::float32, {2100, 1008}, {1, 2100}), 700},
  };
  for (const auto& [draw, rows] : draws) {
    const Bytes expected = filled_in_pieces(draw, rows);
    EXPECT_TRUE(fills_alike_when_shifted(draw, expected, 0, 1));
    EXPECT_TRUE(fills_alike_when_shifted(draw, expected, 5, 2));
  }
}

TEST(Layouts, OfFewChannelsOrColumnsHaveTheValuesOfTheWhole) {
  sr::Generator generator(t4, 6);
  for (const DType dtype : {DType::int8, DType::bfloat16, DType::float32, DType::int64}) {
    const std::size_t size = size_of(dtype);
    for (const std::int64_t width : {2, 3, 4, 5, 16}) {
      const std::int64_t rows = 9001;
      // Indices run along the same dim in both, so they have the same values.
      const sr::Draw whole = sr::Generator(generator).draw(sr::Random{}, dtype, {rows, width});
      const sr::Draw transposed = generator.draw(sr::Random{}, dtype, {width, rows}, {1, width});
      const Bytes values = filled(whole, 1);
      const auto pitch = static_cast<std::size_t>(width) * size;
      Bytes narrower;
      Bytes by_column;
      for (std::size_t row = 0; row < values.size(); row += pitch) {
        narrower.insert(narrower.end(), &values[row + size], &values[row] + pitch);
      }
      for (std::size_t column = 0; column < pitch; column += size) {
        for (std::size_t i = column; i < values.size(); i += pitch) {
          by_column.insert(by_column.end(), &values[i], &values[i] + size);
        }
      }
      EXPECT_TRUE(fills_alike_when_shifted(whole.slice({{}, {1}}), narrower, 1, 1));
      EXPECT_TRUE(fills_alike_when_shifted(transposed, by_column, 1, 1));
    }
  }
}

TEST(FlashMasks, OfManyKeysAreTheOraclesOnAnyThreads) {
  const sr::State state{7, (1ULL << 32) - 20};
  const auto expect_the_oracles = [&](const oracle::Sizes& shape, std::int64_t first_row,
                                      std::int64_t first_column, std::int64_t step) {
    const sr::Draw draw =
        sr::Generator(t4, state)
            .draw(sr::AttentionMask{0.3, sr::AttentionKernel::flash}, DType::bfloat16, shape)
            .slice({{}, {}, {first_row}, {first_column, {}, step}});
    Bytes expected;
    for (std::int64_t head = 0; head < shape[1]; ++head) {
      for (std::int64_t row = first_row; row < shape[2]; ++row) {
        for (std::int64_t column = first_column; column < shape[3]; column += step) {
          expected.push_back(
              oracle::flash_keeps(state.seed, state.offset, 0.3, shape, {0, head, row, column}));
        }
      }
    }
    for (const std::int64_t target : runnable_targets()) {
      const OnTarget chosen(target);
      EXPECT_TRUE(fills_alike_when_shifted(draw, expected, 3, 2)) << hwy::TargetName(target);
    }
  };
  expect_the_oracles({1, 3, 90, 2100}, 0, 0, 1);
  expect_the_oracles({1, 2, 48, 1024}, 5, 0, 1);
  expect_the_oracles({1, 2, 32, 2080}, 0, 0, 1);
  expect_the_oracles({1, 2, 40, 3000}, 3, 45, 2);
  expect_the_oracles({1, 2, 40, 3000}, 17, 7, 200);
}

TEST(Threads, ShareAListOfSmallAndLargeFills) {
  sr::Generator generator(t4, 1);
  std::vector<sr::Draw> draws{large_draw(1)};
  for (int i = 0; i < 300; ++i)
    draws.push_back(generator.draw(sr::Normal{}, DType::float32, {4000}));
  std::vector<Bytes> results;
  std::vector<sr::View> views;
  results.reserve(draws.size());
  views.reserve(draws.size());
  for (const sr::Draw& draw : draws) {
    results.emplace_back(4 * static_cast<std::size_t>(draw.numel()));
    views.emplace_back(results.back().data(), draw.dtype(), draw.shape());
  }
  sr::fill(sr::Cpu{3}, draws, views);
  for (std::size_t i = 0; i < draws.size(); ++i)
    EXPECT_TRUE(results[i] == filled(draws[i], 1)) << i;
}

TEST(Threads, ServeConcurrentCallers) {
  const Bytes expected[] = {filled(large_draw(0), 1), filled(large_draw(1), 1)};
  std::vector<std::thread> callers;
  callers.reserve(4);
  for (std::uint64_t caller = 0; caller < 4; ++caller) {
    callers.emplace_back(
        [&, seed = caller % 2] { EXPECT_TRUE(filled(large_draw(seed), 3) == expected[seed]); });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST(Threads, WorkAfterFork) {
  const Bytes expected = filled(large_draw(1), 2);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(filled(large_draw(1), 2) == expected ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(Fill, IgnoresAndKeepsTheCallersRoundingMode) {
  const sr::Draw draw = large_draw(1);
  const Bytes expected = filled(draw, 1);
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  const Bytes actual = filled(draw, 2);
  const volatile float tiny = 0x1p-40F;
  const volatile float sum = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(actual == expected);
  EXPECT_GT(sum, 1);
}

TEST(Fill, KeepsTheCallersExceptionFlags) {
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);  // so that the fill has an environment to put back
  std::feraiseexcept(FE_DIVBYZERO);
  filled(large_draw(1), 1);
  std::fesetround(FE_TONEAREST);
  EXPECT_NE(std::fetestexcept(FE_DIVBYZERO), 0);
}

TEST(Fill, TakesTheViewsStridesIntoTheDraw) {
  sr::Generator generator(t4, 0);
  float memory[5] = {0, 0, 9, 0, 0};
  sr::randn(sr::Cpu{}, generator, {memory, {2, 2}, {1, 3}});
  const double expected[] = {-0.9247, -0.4253, 9, -2.6438, 0.1452};
  for (int i = 0; i < 5; ++i) EXPECT_NEAR(memory[i], expected[i], 5e-5);
  EXPECT_EQ(generator.offset(), 4U);

  EXPECT_REFUSED(sr::rand(sr::Cpu{-1}, generator, {memory, {5}}), "threads");
  sr::rand(sr::Cpu{}, generator, {nullptr, DType::float32, {0, 3}});
  EXPECT_EQ(generator.offset(), 4U);
  EXPECT_EQ(memory[2], 9);

  const sr::Shard empty{{5}, {4}, {sr::shard(0)}, 3};
  sr::fill(sr::Cpu{}, generator.draw(sr::Normal{}, DType::float32, empty, sr::Seeding::dtensor),
           {nullptr, DType::float32, {0}});
  EXPECT_EQ(generator.offset(), 12U);
}

TEST(StateTensors, ReplayGivesWhatEagerCallsWould) {
  sr::State state{9, (1ULL << 32) - 4};
  sr::Generator eager(t4, state);
  sr::Generator recorder(t4, sr::StateTensors{state.seed_view(), state.offset_view()});
  const sr::Draw recorded[] = {recorder.draw(sr::Uniform{}, DType::float32, {100}),
                               recorder.draw(sr::Normal{}, DType::float64, {100'000})};
  const std::uint64_t increment = recorder.offset();
  for (int replay = 0; replay < 3; ++replay) {
    EXPECT_TRUE(filled(recorded[0], 1) ==
                filled(eager.draw(sr::Uniform{}, DType::float32, {100}), 1));
    EXPECT_TRUE(filled(recorded[1], 1) ==
                filled(eager.draw(sr::Normal{}, DType::float64, {100'000}), 1));
    recorder.set_offset(increment);
    sr::advance(sr::Cpu{}, recorder);
    EXPECT_EQ(state, eager.state());
    EXPECT_EQ(recorder.offset(), 0U);
  }
  EXPECT_REFUSED(recorder.state(), "state");
  EXPECT_REFUSED(recorder.manual_seed(1), "state");
  EXPECT_REFUSED(sr::advance(sr::Cpu{}, eager), "state");
  EXPECT_REFUSED(sr::advance(sr::Cpu{}, *recorder.tensors(), 3), "offset");
  for (const std::uint64_t offset : {std::uint64_t{2}, UINT64_MAX - 3}) {
    state.offset = offset;
    EXPECT_REFUSED(filled(recorded[0], 1), "offset");
    EXPECT_REFUSED(sr::advance(sr::Cpu{}, *recorder.tensors(), 4), "offset");
    EXPECT_EQ(state.offset, offset);
  }
}

std::vector<std::int64_t> permutation(sr::Generator& generator, std::int64_t length) {
  std::vector<std::int64_t> values(static_cast<std::size_t>(length));
  sr::randperm(sr::Cpu{}, generator, {values.data(), {length}});
  return values;
}

// Published in PaddlePaddle's test_randperm_op.py, from a V100; its kernels follow PyTorch's.
TEST(Randperm, MatchesARealGpu) {
  sr::Generator generator({sr::Gpu::named("v100"), sr::Torch{2, 6}}, 2021);
  const auto first = permutation(generator, 30000);
  const auto second = permutation(generator, 30000);
  EXPECT_EQ((std::vector{first[0], first[1], first[10000], first[20000], second[0], second[20000]}),
            (std::vector<std::int64_t>{24562, 8409, 29477, 298, 6587, 5829}));
}

TEST(Randperm, SortsByKeyAndShufflesTies) {
  int ties = 0;
  for (const auto& [length, bits] : {std::pair{3, 6}, {100, 16}, {30000, 32}, {40000, 33}}) {
    for (std::uint64_t seed = 0; seed < (length < 1000 ? 200 : 1); ++seed) {
      std::multimap<std::int64_t, std::int64_t> by_key;  // which keeps the order of equal keys
      for (int i = 0; i < length; ++i) {
        const oracle::Words words = oracle::philox(seed, static_cast<std::uint64_t>(i), 0);
        const std::uint64_t x = std::uint64_t{words[0]} << 32 | words[1];
        const std::int64_t key = bits <= 32 ? static_cast<std::int64_t>(x % UINT32_MAX) + INT32_MIN
                                            : static_cast<std::int64_t>(x ^ 1ULL << 63);
        by_key.emplace(bits == 32 ? key : key & ((1LL << bits) - 1), i);
      }
      std::vector<std::int64_t> expected;
      for (auto entry = by_key.begin(); entry != by_key.end();) {
        const std::size_t begin = expected.size();
        for (const auto end = by_key.upper_bound(entry->first); entry != end; ++entry) {
          expected.push_back(entry->second);
        }
        sr::Engine engine(seed, begin, 4);
        for (std::size_t k = expected.size() - begin - 1; k > 0; --k, ++ties) {
          std::swap(expected[begin + k], expected[begin + engine() % (k + 1)]);
        }
      }
      sr::Generator generator(t4, seed);
      ASSERT_EQ(permutation(generator, length), expected) << length << ", seed " << seed;
      ASSERT_EQ(generator.offset(), 4U + static_cast<unsigned>(length + 3) / 4 * 4);
    }
  }
  EXPECT_GT(ties, 10);
}

TEST(Randperm, IsUniform) {
  sr::Generator generator(t4, 1);
  std::map<std::vector<std::int64_t>, double> counts;
  for (int trial = 0; trial < 4800; ++trial) ++counts[permutation(generator, 4)];
  double chi_squared = 0;
  for (const auto& [order, count] : counts) chi_squared += (count - 200) * (count - 200) / 200;
  EXPECT_EQ(counts.size(), 24U);
  EXPECT_LT(chi_squared, 49.7);  // 0.1% at 23 degrees of freedom
}

TEST(Randperm, HandlesEdgesAndRefusesTheRest) {
  sr::Generator generator(t4, 1);
  EXPECT_TRUE(permutation(generator, 0).empty());
  EXPECT_EQ(generator.offset(), 0U);
  std::uint8_t bytes[514] = {};
  EXPECT_REFUSED(sr::randperm(sr::Cpu{}, generator, {bytes, {257}}), "shape", "at most 256");
  EXPECT_REFUSED(sr::randperm(sr::Cpu{}, generator, {bytes, {2, 2}}), "shape");
  EXPECT_REFUSED(sr::skip_randperm(generator, DType::int64, 1LL << 31), "shape");
  EXPECT_REFUSED(sr::skip_randperm(generator, DType::boolean, 2), "dtype");

  sr::Generator skipping = generator;
  sr::skip_randperm(skipping, DType::uint8, 256);
  sr::randperm(sr::Cpu{}, generator, {bytes, {256}, {2}});
  EXPECT_EQ(std::accumulate(bytes, bytes + 514, 0), 255 * 256 / 2);
  EXPECT_EQ(generator.state(), skipping.state());
}

}  // namespace
