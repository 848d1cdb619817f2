#include <algorithm>
#include <cmath>
#include <complex>

#include "cases.hpp"
#include "helpers.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;

static_assert(std::is_trivially_copyable_v<sr::Draw>);
static_assert(sizeof(sr::Draw) <= 2048, "a kernel's arguments may take 4 KiB");

const sr::Gpu a100 = sr::Gpu::named("a100");

template <class Distribution = sr::Uniform>
sr::Draw first_draw(const sr::Shape& shape, sr::State state = {}, DType dtype = DType::float32,
                    const sr::Profile& profile = a100, Distribution distribution = {}) {
  return sr::Generator(profile, state).draw(distribution, dtype, shape);
}

TEST(Generator, MatchesPublishedGpuOutput) {
  EXPECT_TRUE(prints_as(first_draw({3}), {0.3990, 0.5167, 0.0249}));
  EXPECT_TRUE(prints_as(first_draw<sr::Normal>({3}), {-0.9247, -0.4253, -2.6438}));
}

TEST(Generator, SeedsAndOffsetsAreUnsigned) {
  EXPECT_TRUE(prints_as(first_draw({1}, {17982163893102248868U, 0}), {0.86952}));
  EXPECT_TRUE(prints_as(first_draw({1}, {1ULL << 32, 0}), {0.99167}));
  EXPECT_TRUE(prints_as(first_draw({1}, {0, 1ULL << 63}), {0.16462}));
}

TEST(Generator, ValuesPastOneWaveDependOnTheGpu) {
  const auto last_on = [](const char* name) {
    return first_draw({40961}, {}, DType::float32, sr::Gpu::named(name)).slice({{-1}});
  };
  EXPECT_TRUE(prints_as(last_on("t4"), {0.88052}));
  EXPECT_TRUE(prints_as(last_on("l4"), {0.14501}));
}

TEST(Generator, FillsInMemoryOrder) {
  const sr::Draw draw = sr::Generator(a100, 0).draw(sr::Normal{}, DType::float32, {2, 2}, {1, 2});
  EXPECT_TRUE(prints_as(draw, {-0.9247, -2.6438, -0.4253, 0.1452}));
}

TEST(Generator, AdvancesByWholeRounds) {
  constexpr std::int64_t wave = 108LL * 2048;
  EXPECT_EQ(first_draw({0, 5}).increment(), 0U);
  EXPECT_EQ(first_draw({}).increment(), 4U);
  EXPECT_EQ(first_draw({4 * wave}).increment(), 4U);
  EXPECT_EQ(first_draw({4 * wave + 1}).increment(), 8U);
  EXPECT_EQ(first_draw({2 * wave + 1}, {}, DType::float64).increment(), 8U);
  EXPECT_EQ(first_draw({2 * wave + 1}, {}, DType::complex64).increment(), 8U);

  sr::Generator generator(a100, 1);
  EXPECT_EQ(generator.reserve(5), 0U);
  EXPECT_EQ(generator.state(), (sr::State{1, 8}));
  generator.manual_seed(2);
  EXPECT_EQ(generator.state(), (sr::State{2, 0}));
}

TEST(Generator, SplitsGiantTensorsAndWastesTheFirstReservation) {
  const sr::Draw giant = first_draw({(1 << 30) + 1});
  EXPECT_EQ(giant.increment(), 9716U);
  std::int64_t begin = 0;
  for (const auto& [size, offset] : {std::pair<std::int64_t, std::uint64_t>{1 << 29, 4856},
                                     {1 << 28, 7284},
                                     {(1 << 28) + 1, 8500}}) {
    const sr::Draw launch = first_draw({size}, {0, offset});
    EXPECT_EQ(values_of(giant.slice({{begin, begin + size, 9'999'991}})),
              values_of(launch.slice({{0, size, 9'999'991}})));
    begin += size;
  }
  EXPECT_EQ(first_draw({1 << 29}).increment(), 2428U);
  EXPECT_EQ(first_draw({(1 << 29) + 1}).increment(), 4860U);
}

TEST(Generator, FindsAnyElementOfAnyGiantTensor) {
  cases::Dice dice(1);
  for (int trial = 0; trial < 200; ++trial) {
    cases::Op op = dice.op(1);
    if (std::holds_alternative<sr::DropoutMask>(op.sampler.distribution)) continue;
    if (sr::detail::facts(op.sampler.dtype).part != op.sampler.dtype) continue;
    op.shape = {dice.between(1, 9), dice.between(2, 40'000), dice.between(1, 90'000)};
    op.strides = dice.strides(op.shape);
    oracle::Sizes position;
    std::vector<sr::Range> box;
    for (const std::int64_t size : op.shape) {
      position.push_back(dice.between(0, size - 1));
      box.push_back({position.back(), position.back() + 1});
    }
    const oracle::Result expected = oracle::find_element(op.for_oracle(), position);
    const sr::Draw draw = op.draw();
    ASSERT_EQ(op.state.offset + draw.increment(), expected.next_offset) << op.describe();
    const cases::Bytes bytes = cases::bytes_from(draw, op.state.seed, expected.sources);
    const double value = sr::detail::visit_element_type(draw.dtype(), [&](auto tag) {
      typename decltype(tag)::Type element;
      std::memcpy(&element, bytes.data(), sizeof element);
      return sr::detail::number_cast<double>(element);
    });
    ASSERT_EQ(values_of(draw.slice(box)), std::vector<double>{value}) << op.describe();
  }
}

TEST(Generator, IndicesDoNotOverflowNear2To31) {
  const sr::Draw bits = first_draw({(1LL << 31) - 2}, {}, DType::int8, a100, sr::RandInt{0, 2});
  const std::vector<double> last = values_of(bits.slice({{-4096}}));
  EXPECT_NEAR(static_cast<double>(std::count(last.begin(), last.end(), 1)), 2048, 160);
}

TEST(Generator, FollowsOlderVersions) {
  const auto on = [](int minor) { return sr::Profile{a100, sr::Torch{2, minor}}; };
  EXPECT_EQ(first_draw({500'000}, {}, DType::float64, on(4)).increment(), 4U);
  EXPECT_EQ(first_draw({500'000}, {}, DType::float64, on(5)).increment(), 8U);

  const oracle::Words words = oracle::philox(0, 0, 0);
  const auto first = [&](int minor, std::int64_t high) {
    return values_of<std::int64_t>(
        first_draw({1}, {}, DType::int64, on(minor), sr::RandInt{0, high}))[0];
  };
  EXPECT_EQ(first(6, 1'000'000'007), words[0] % 1'000'000'007);
  EXPECT_EQ(first(7, 1'000'000'007), (std::int64_t{words[0]} << 32 | words[1]) % 1'000'000'007);
  EXPECT_EQ(first(6, 1LL << 32), words[1]);
  EXPECT_EQ(first(7, 3'000'000'000), 267848589);
  EXPECT_EQ(values_of(first_draw({1}, {}, DType::int32, on(6), sr::RandInt{INT32_MIN, {}}))[0],
            words[0] - 0x1p31);

  const auto mask = [&](int minor, DType dtype) {
    return values_of(first_draw({4096}, {}, dtype, on(minor), sr::DropoutMask{}));
  };
  for (const DType dtype : {DType::float16, DType::float64}) {
    EXPECT_EQ(mask(6, dtype), mask(7, DType::float32));
    EXPECT_NE(mask(7, dtype), mask(7, DType::float32));
  }
}

TEST(Generator, DropoutNarrowsItsVectorsToTheAlignment) {
  const auto mask = [](DType dtype, std::uint64_t address) {
    return values_of(first_draw({2048}, {}, dtype, a100, sr::DropoutMask{0.5, address}));
  };
  EXPECT_EQ(mask(DType::float16, 8), mask(DType::float32, 0));
  EXPECT_EQ(mask(DType::float16, 4), mask(DType::float64, 0));
  EXPECT_EQ(mask(DType::float16, 2),
            values_of(first_draw({2048}, {}, DType::boolean, a100, sr::Bernoulli{0.5})));
}

TEST(Generator, EightWideDropoutOutrunsItsReservation) {
  sr::Generator generator(a100, 0);
  const auto first = values_of(generator.draw(sr::DropoutMask{}, DType::bfloat16, {1024}));
  const auto second = values_of(generator.draw(sr::DropoutMask{}, DType::bfloat16, {1024}));
  for (std::size_t i = 0; i < 1024; ++i) ASSERT_TRUE(i % 8 < 4 || first[i] == second[i - 4]);
}

TEST(Generator, DroppingEverythingDrawsNothing) {
  const sr::Draw none = first_draw({64}, {}, DType::float32, a100, sr::DropoutMask{1});
  EXPECT_EQ(none.increment(), 0U);
  EXPECT_EQ(values_of(none), std::vector<double>(64, 0));
}

TEST(Generator, ComplexElementsAreInterleavedReals) {
  const sr::Draw complex = first_draw({5}, {}, DType::complex64, a100, sr::Normal{1, 2});
  const auto reals =
      values_of(first_draw({10}, {}, DType::float32, a100, sr::Normal{1, 2 / std::sqrt(2)}));
  EXPECT_EQ(complex.at<std::complex<double>>(3), std::complex<double>(reals[6], reals[7]));
  EXPECT_REFUSED(values_of(complex), "dtype", "complex64");
}

TEST(Generator, DeferredDrawsEqualEagerOnes) {
  sr::Generator meta(a100, 7);
  const sr::Draw embedding = meta.draw(sr::Normal{0, 0.02}, DType::bfloat16, {1 << 20, 1 << 14});
  const sr::State between = meta.state();
  const sr::Draw kernel = meta.draw(sr::Uniform{}, DType::float16, {8, 3, 5, 5}, {75, 1, 15, 3});
  EXPECT_EQ(kernel.dtype(), DType::float16);
  EXPECT_EQ(kernel.strides(), (sr::Strides{75, 1, 15, 3}));
  EXPECT_EQ(between.offset, embedding.increment());

  const sr::Shard owner{kernel.shape(), {3}, {sr::shard(1)}, 2};
  const sr::Draw late = kernel.shard(owner);
  const sr::Draw eager =
      sr::Generator(a100, between)
          .draw(sr::Uniform{}, DType::float16, owner, sr::Seeding::single_device, kernel.strides());
  EXPECT_EQ(late.shape(), (sr::Shape{8, 1, 5, 5}));
  EXPECT_EQ(kernel.slice({{0, 2}, {0, 2}}).strides(), (sr::Strides{50, 1, 10, 2}));
  EXPECT_EQ(values_of(late), values_of(eager));
  EXPECT_REFUSED(embedding.shard(owner), "shard", "(8, 3, 5, 5)");
}

TEST(Generator, RefusesBadInputAndStaysPut) {
  sr::Generator generator(a100, sr::State{1, 8});
  const auto draw = [&](auto distribution, DType dtype = DType::float32) {
    return generator.draw(distribution, dtype, {4});
  };
  EXPECT_REFUSED(generator.set_offset(6), "offset", "multiple of 4, got 6");
  EXPECT_REFUSED(generator.set_state({2, 1}), "offset");
  EXPECT_REFUSED(generator.reserve(UINT64_MAX - 8), "offset", "2^64");
  EXPECT_REFUSED(draw(sr::Uniform{2, 1}), "low", "high = 1, got 2");
  EXPECT_REFUSED(draw(sr::Uniform{NAN, 1}), "low");
  EXPECT_REFUSED(draw(sr::Uniform{0, 7e4}, DType::float16), "high", "float16");
  EXPECT_REFUSED(draw(sr::Uniform{-3e38, 3e38}), "high", "high - low");
  EXPECT_REFUSED(draw(sr::Uniform{}, DType::int32), "dtype", "int32");
  EXPECT_REFUSED(draw(sr::Normal{0, -1}), "std", "got -1");
  EXPECT_REFUSED(draw(sr::Normal{0, NAN}), "std", "nan");
  EXPECT_REFUSED(draw(sr::Normal{1e39, 1}), "mean");
  EXPECT_REFUSED(draw(sr::LogNormal{0, 0}), "std");
  EXPECT_REFUSED(draw(sr::Exponential{0}), "lambd");
  EXPECT_REFUSED(draw(sr::Exponential{}, DType::complex64), "dtype");
  EXPECT_REFUSED(draw(sr::Cauchy{0, 0}), "sigma");
  EXPECT_REFUSED(draw(sr::Geometric{1}), "p");
  EXPECT_REFUSED(draw(sr::Geometric{1e-9}), "p", "use float64");
  EXPECT_REFUSED(draw(sr::Geometric{0.5}, DType::boolean), "dtype");
  EXPECT_REFUSED(draw(sr::Bernoulli{1.5}), "p");
  EXPECT_REFUSED(draw(sr::DropoutMask{NAN}), "p");
  EXPECT_REFUSED(draw(sr::RandInt{3, 3}), "low");
  EXPECT_REFUSED(draw(sr::RandInt{0, 257}, DType::uint8), "high", "uint8");
  EXPECT_REFUSED(draw(sr::RandInt{-1, 1}, DType::boolean), "low");
  EXPECT_REFUSED(draw(sr::RandInt{INT64_MIN, {}}, DType::int32), "low");
  EXPECT_REFUSED(draw(sr::RandInt{INT64_MAX, {}}, DType::float32), "low");
  EXPECT_REFUSED(draw(sr::RandInt{0, 70000}, DType::float16), "high");
  EXPECT_REFUSED(draw(sr::RandInt{INT64_MAX - (1LL << 39) + 5, INT64_MAX}), "low", "rounded");
  EXPECT_REFUSED(draw(sr::RandInt{INT64_MIN + 1, INT64_MIN + (1LL << 39) - 5}), "low", "rounded");
  EXPECT_REFUSED(draw(sr::RandInt{0, {}}, DType::uint64), "high");
  EXPECT_REFUSED(draw(sr::Random{}, DType::uint32), "dtype");
  EXPECT_REFUSED(generator.draw(sr::Uniform{}, DType::float32, {1LL << 40, 1LL << 40}), "shape");
  EXPECT_REFUSED(generator.draw(sr::Uniform{}, DType::float32, {2, 2}, {1, 1}), "strides",
                 "overlap");
  EXPECT_REFUSED(generator.draw(sr::Uniform{}, DType::float32, {2}, {-1}), "strides");
  EXPECT_REFUSED(generator.draw(sr::Uniform{}, DType::float32, {3, 2}, {2LL << 30, 3LL << 30}),
                 "strides", "interleave");
  EXPECT_EQ(generator.state(), (sr::State{1, 8}));

  generator.set_offset(UINT64_MAX - 3);
  EXPECT_REFUSED(draw(sr::Uniform{}), "offset", "2^64");
  EXPECT_EQ(generator.offset(), UINT64_MAX - 3);
}

TEST(Draw, RefusesWhatItDoesNotHold) {
  const sr::Draw draw = first_draw({4, 6});
  EXPECT_REFUSED(draw.at<double>(24), "index");
  EXPECT_REFUSED(draw.at<double>(-1), "index");
  EXPECT_REFUSED(draw.slice({{0, 5}}), "slice", "within 0:4");
  EXPECT_REFUSED(draw.slice({{3, 2}}), "slice");
  EXPECT_REFUSED(draw.slice({{-5}}), "slice");
  EXPECT_REFUSED(draw.slice({{0, 4, 0}}), "slice", "step");
  EXPECT_REFUSED(draw.slice({{}, {}, {}}), "slice");
  EXPECT_EQ(draw.slice({{4}, {1, -1, INT64_MAX}}).shape(), (sr::Shape{0, 1}));
}

}  // namespace
