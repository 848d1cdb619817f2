#include "conformance.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "helpers.hpp"
#include "shardrand/keys.hpp"

namespace sr = shardrand;
using cases::Bytes;
using oracle::Sizes;
using sr::DType;

void Conformance::SetUp() {
  if (const std::string obstacle = GetParam().obstacle(); !obstacle.empty()) {
    GTEST_SKIP() << obstacle;
  }
}

testing::AssertionResult Conformance::writes(const sr::Draw& draw, const Bytes& expected,
                                             const Sizes& strides, std::int64_t shift) {
  constexpr std::int64_t margin = 64;
  const auto size = static_cast<std::int64_t>(sr::size_of(draw.dtype()));
  const Sizes addresses = oracle::addresses_of({draw.shape().begin(), draw.shape().end()}, strides);
  if (static_cast<std::size_t>(size) * addresses.size() != expected.size()) {
    return testing::AssertionFailure() << "the draw has shape " << to_string(draw.shape());
  }
  const std::int64_t lowest =
      addresses.empty() ? 0 : *std::min_element(addresses.begin(), addresses.end());
  const std::int64_t highest =
      addresses.empty() ? 0 : *std::max_element(addresses.begin(), addresses.end());
  const std::int64_t state = margin + shift - lowest;

  Bytes memory(static_cast<std::size_t>((state + highest + margin) * size), 0xA5);
  Bytes wanted = memory;
  auto element = expected.begin();
  for (const std::int64_t address : addresses) {
    std::copy_n(element, size, wanted.begin() + (state + address) * size);
    element += size;
  }
  GetParam().fill(draw, {memory.data() + state * size, draw.dtype(), draw.shape(), strides},
                  memory);
  if (memory == wanted) return testing::AssertionSuccess();
  const auto wrong = std::mismatch(memory.begin(), memory.end(), wanted.begin()).first;
  return testing::AssertionFailure()
         << "wrong at address " << (wrong - memory.begin()) / size - state << " of a view of shape "
         << to_string(draw.shape()) << ", strides " << to_string(sr::Dims(strides));
}

testing::AssertionResult Conformance::writes(const sr::Draw& draw, const Bytes& expected) {
  return writes(draw, expected, {draw.strides().begin(), draw.strides().end()});
}

cases::Op Conformance::predictable(cases::Op op) {
  const bool calls_log1p = std::holds_alternative<sr::Geometric>(op.sampler.distribution) &&
                           op.sampler.dtype == DType::float64;
  const bool modelled = op.profile.gpu.vendor() == sr::Vendor::nvidia && !calls_log1p;
  if (GetParam().hardware == op.profile.gpu.vendor() && !modelled) {
    op.profile.math = sr::Math::portable;
  }
  return op;
}

namespace {

Bytes whole_of(const cases::Op& op) {
  return cases::bytes_from(op.draw(), op.state.seed, op.run_oracle().sources);
}

Sizes sizes_of(const sr::Dims& dims) { return {dims.begin(), dims.end()}; }

cases::Op contiguous(const cases::Sampler& sampler, const sr::Profile& profile, sr::State state,
                     const Sizes& shape) {
  return {sampler, profile, state, shape, oracle::row_major_strides(shape)};
}

/// Those with kernels of their own on a GPU, and one that has none.
std::vector<cases::Sampler> main_samplers() {
  std::vector<cases::Sampler> chosen{{"randint", sr::RandInt{0, 100}, DType::int8, 4}};
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::bfloat16}) {
    const int places = dtype == DType::float64 ? 2 : 4;
    chosen.push_back({"rand/" + to_string(dtype), sr::Uniform{}, dtype, places});
    chosen.push_back({"randn/" + to_string(dtype), sr::Normal{}, dtype, places});
  }
  return chosen;
}

std::vector<oracle::Source> keyed_sources(const sr::Key& key, std::uint64_t count, DType dtype) {
  const unsigned places = size_of(dtype) == 8 ? 2 : 4;
  std::vector<oracle::Source> sources;
  sources.reserve(count);
  for (std::uint64_t i = 0; i < count; ++i) {
    sources.push_back({0, key.offset + i / places, static_cast<unsigned>(i % places)});
  }
  return sources;
}

TEST_P(Conformance, EverySamplerVendorAndMath) {
  for (const cases::Sampler& sampler : cases::all_samplers()) {
    for (const sr::Profile& profile : {sr::Profile{sr::Gpu::named("nvidia:1:256")},
                                       {sr::Gpu::named("nvidia:1:512"), sr::Math::portable},
                                       {sr::Gpu::named("amd:1:256")}}) {
      const cases::Op op =
          predictable(contiguous(sampler, profile, {0xFEDCBA9876543210, 8}, {2600}));
      ASSERT_TRUE(writes(op.draw(), whole_of(op))) << op.describe();
    }
  }
}

TEST_P(Conformance, TheStreamsThatPyTorch216Changed) {
  for (const cases::Sampler& sampler : cases::all_samplers()) {
    if (sampler.name.find("exponential") != 0 && sampler.name.find("dropout") != 0) continue;
    for (const char* gpu : {"nvidia:1:256", "amd:1:512"}) {
      for (const std::int64_t size : {2, 2054, 5000}) {
        const sr::Profile profile{sr::Gpu::named(gpu), sr::Torch(2, 16)};
        const cases::Op op =
            predictable(contiguous(sampler, profile, {5, (1ULL << 34) - 4}, {size}));
        ASSERT_TRUE(writes(op.draw(), whole_of(op))) << op.describe();
        ASSERT_EQ(op.state.offset + op.draw().increment(), op.run_oracle().next_offset);
      }
    }
  }
}

TEST_P(Conformance, TailsAndUnalignedPointers) {
  for (const cases::Sampler& sampler : main_samplers()) {
    for (const std::int64_t size : {0, 1, 3, 63, 65, 255, 257, 1023, 1024, 1025, 2047, 3077}) {
      const cases::Op op =
          predictable(contiguous(sampler, sr::Gpu::named("nvidia:1:256"), {7, 0}, {size}));
      const Bytes expected = whole_of(op);
      for (const std::int64_t shift : {0, 1, 2, 4, 7}) {
        ASSERT_TRUE(writes(op.draw(), expected, {1}, shift)) << op.describe() << " + " << shift;
      }
    }
  }
}

TEST_P(Conformance, OneFillCrossesTheCounterCarry) {
  for (const cases::Sampler& sampler : main_samplers()) {
    for (const std::uint64_t offset : {(1ULL << 32) - 8, (1ULL << 34) - 8, ~0ULL - 1023}) {
      const cases::Op op =
          predictable(contiguous(sampler, sr::Gpu::named("nvidia:1:256"), {1, offset}, {5000}));
      ASSERT_TRUE(writes(op.draw(), whole_of(op))) << op.describe();
    }
  }
}

TEST_P(Conformance, RealGpuAboveOneWave) {
  const sr::Gpu gpu = sr::Gpu::named("t4");
  for (const cases::Sampler& sampler : {cases::Sampler{"rand", sr::Uniform{}, DType::float32, 4},
                                        {"randn", sr::Normal{}, DType::bfloat16, 4},
                                        {"dropout", sr::DropoutMask{}, DType::float16, 4}}) {
    const cases::Op op = predictable(contiguous(sampler, gpu, {42, 4}, {9 * gpu.wave() + 8}));
    ASSERT_TRUE(writes(op.draw(), whole_of(op))) << op.describe();
  }
}

TEST_P(Conformance, StridedTensorsFillInMemoryOrder) {
  cases::Dice dice(1);
  for (int trial = 0; trial < 300; ++trial) {
    const cases::Op op = predictable(dice.op(6000));
    const Bytes expected = whole_of(op);
    ASSERT_EQ(op.state.offset + op.draw().increment(), op.run_oracle().next_offset);
    ASSERT_TRUE(writes(op.draw(), expected, op.strides, dice.between(0, 3))) << op.describe();

    Sizes others = dice.strides(op.shape);
    for (std::int64_t& stride : others) stride *= dice.one_in(4) ? -1 : 1;
    ASSERT_TRUE(writes(op.draw(), expected, others)) << op.describe();
  }
}

TEST_P(Conformance, SingleDeviceShardsArePartsOfTheWhole) {
  cases::Dice dice(2);
  for (int trial = 0; trial < 200; ++trial) {
    const cases::Op op = predictable(dice.op(8000));
    const cases::Sharding sharding = dice.sharding(op.shape);
    SCOPED_TRACE(op.describe() + ", " + sharding.describe());
    const Bytes whole = whole_of(op);
    const std::uint64_t next_offset = op.run_oracle().next_offset;
    for (std::int64_t rank = 0; rank < oracle::product(sharding.mesh); ++rank) {
      sr::Generator generator = op.generator();
      const sr::Draw local =
          op.draw(generator, sharding.shard(op.shape, rank), sr::Seeding::single_device);
      const auto owned = oracle::owned_indices(op.shape, sharding.mesh, sharding.placements, rank);
      ASSERT_TRUE(writes(local, cases::pick(whole, oracle::gather(op.shape, owned), local.dtype())))
          << "rank " << rank;
      ASSERT_EQ(generator.offset(), next_offset);
    }
  }
}

TEST_P(Conformance, DTensorShardsRunTheLocalKernelAtTheirStart) {
  cases::Dice dice(3);
  for (int trial = 0; trial < 200; ++trial) {
    cases::Op op = predictable(dice.op(8000));
    op.strides = oracle::row_major_strides(op.shape);
    const cases::Sharding sharding = dice.sharding(op.shape);
    SCOPED_TRACE(op.describe() + ", " + sharding.describe());
    const sr::Shard shard =
        sharding.shard(op.shape, dice.between(0, oracle::product(sharding.mesh) - 1));
    const std::string name = op.sampler.name.substr(0, op.sampler.name.find('/'));
    const bool tracked_late = name == "exponential" || name == "log-normal" || name == "geometric";
    const bool tracked =
        tracked_late ? op.profile.torch >= sr::Torch(2, 16) : name != "cauchy" && name != "random";

    const cases::Op local =
        contiguous(op.sampler, op.profile,
                   {op.state.seed, op.state.offset + (tracked ? shard.start_increment() : 0)},
                   sizes_of(shard.local_shape()));
    sr::Generator generator = op.generator();
    ASSERT_TRUE(writes(op.draw(generator, shard, sr::Seeding::dtensor), whole_of(local)));
    ASSERT_EQ(generator.offset(),
              tracked ? op.state.offset + shard.end_increment() : local.run_oracle().next_offset);
  }
}

TEST_P(Conformance, SlicesAndShardsCompose) {
  cases::Dice dice(4);
  for (int trial = 0; trial < 400; ++trial) {
    const cases::Op op = predictable(dice.op(8000));
    sr::Draw part = op.draw();
    Bytes expected = whole_of(op);
    for (std::int64_t cuts = dice.between(1, 2); cuts > 0; --cuts) {
      const Sizes shape = sizes_of(part.shape());
      std::vector<Sizes> kept(shape.size());
      if (dice.one_in(3)) {
        const cases::Sharding sharding = dice.sharding(shape);
        kept = oracle::owned_indices(shape, sharding.mesh, sharding.placements, 0);
        part = part.shard(sharding.shard(shape, 0));
      } else {
        std::vector<sr::Range> ranges;
        for (std::size_t dim = 0; dim < shape.size(); ++dim) {
          const std::int64_t start = dice.one_in(3) ? 0 : dice.between(0, shape[dim] / 2);
          const std::int64_t stop =
              shape[dim] - (dice.one_in(3) ? 0 : dice.between(0, shape[dim] / 2));
          const std::int64_t step = dice.one_in(4) ? dice.between(2, 5) : 1;
          ranges.push_back({start, stop, step});
          for (std::int64_t i = start; i < stop; i += step) kept[dim].push_back(i);
        }
        part = part.slice(ranges);
      }
      expected = cases::pick(expected, oracle::gather(shape, kept), part.dtype());
      ASSERT_TRUE(writes(part, expected)) << op.describe() << ", trial " << trial;
    }
  }
}

// Small waves make every kind of plane step: straight down, to either side, along a row, and none.
TEST_P(Conformance, BoxesAtEveryAlignment) {
  std::vector<cases::Sampler> samplers = main_samplers();
  for (const DType input : {DType::float16, DType::float32, DType::float64}) {
    samplers.push_back({"dropout/" + to_string(input), sr::DropoutMask{0.3}, input, 4});
  }
  cases::Dice dice(6);
  for (int trial = 0; trial < 400; ++trial) {
    const sr::Gpu gpu{sr::Vendor::nvidia, static_cast<int>(dice.between(1, 3)), 256};
    const std::int64_t unit = dice.one_of<std::int64_t>({1, 1, 8, 16, 64});
    const std::int64_t columns = unit * dice.between(1, (dice.one_in(4) ? 2000 : 400) / unit);
    const Sizes shape{dice.between(1, 12000 / columns), columns};
    const std::uint64_t blocks = dice.one_in(2) ? (1ULL << 32) - dice.bits() % 8 : dice.bits() >> 4;
    const sr::Profile profile{gpu, sr::Torch(2, dice.one_in(2) ? 16 : 14)};
    const cases::Op op =
        predictable(contiguous(dice.one_of(samplers), profile, {dice.bits(), 4 * blocks}, shape));
    const bool keyed = op.sampler.name.find("rand/") == 0 && dice.one_in(2);
    const sr::Key key{op.state.seed, blocks - dice.bits() % 2000};
    const sr::Draw whole =
        keyed ? sr::draw(key, sr::Uniform{}, op.sampler.dtype, shape) : op.draw();
    const auto size = static_cast<std::uint64_t>(whole.numel());
    const Bytes all =
        keyed ? cases::bytes_from(whole, key.seed, keyed_sources(key, size, whole.dtype()))
              : whole_of(op);

    std::vector<sr::Range> box;
    std::vector<Sizes> kept(2);
    for (std::size_t dim = 0; dim < 2; ++dim) {
      const std::int64_t grain = dim == 1 && dice.one_in(2) ? unit : 1;
      const std::int64_t grains = shape[dim] / grain;
      const std::int64_t start = dice.one_in(3) ? 0 : dice.between(0, grains - 1);
      const std::int64_t stop = dice.one_in(3) ? grains : dice.between(start + 1, grains);
      box.push_back({start * grain, stop * grain});
      for (std::int64_t i = start * grain; i < stop * grain; ++i) kept[dim].push_back(i);
    }
    const sr::Draw part = whole.slice(box);
    const std::int64_t row_step = part.shape()[1] + (dice.one_in(3) ? dice.between(1, 16) : 0);
    ASSERT_TRUE(writes(part, cases::pick(all, oracle::gather(shape, kept), part.dtype()),
                       {dice.one_in(8) ? -row_step : row_step, 1},
                       dice.one_in(2) ? 0 : dice.between(1, 15)))
        << op.describe() << ", trial " << trial;
  }
}

// Large enough that a CPU transposes through buffers.
TEST_P(Conformance, LargeDrawsGoToMemoryInAnotherOrder) {
  cases::Dice dice(8);
  for (const Sizes& shape :
       {Sizes{450, 401}, {3, 70, 65, 19}, {2, 40, 40, 3}, {33, 34, 35}, {5000, 2}}) {
    for (int trial = 0; trial < 3; ++trial) {
      cases::Op op = predictable(dice.op(1));
      op.shape = shape;
      op.strides = trial == 0 ? dice.strides(shape) : oracle::row_major_strides(shape);
      Sizes others = oracle::row_major_strides({shape.rbegin(), shape.rend()});
      std::reverse(others.begin(), others.end());
      if (trial == 0) others = dice.strides(shape);
      if (trial == 1) others[0] *= -1;
      ASSERT_TRUE(writes(op.draw(), whole_of(op), others)) << op.describe();
    }
  }
}

TEST_P(Conformance, ShortRunsCloseTogetherAndFarApart) {
  cases::Dice dice(9);
  for (int trial = 0; trial < 120; ++trial) {
    cases::Op op = predictable(dice.op(1));
    const std::int64_t columns = dice.one_of<std::int64_t>({2, 3, 5, 16, 40, 130, 700});
    op.shape = {dice.between(1, 9000 / columns), columns};
    op.strides = {columns, 1};
    const std::int64_t start = dice.between(0, columns - 1);
    const sr::Range kept{start, std::min(start + dice.between(1, 20), columns), dice.between(1, 2)};
    std::vector<Sizes> indices{Sizes(static_cast<std::size_t>(op.shape[0])), {}};
    std::iota(indices[0].begin(), indices[0].end(), 0);
    for (std::int64_t i = start; i < kept.stop; i += kept.step) indices[1].push_back(i);
    const sr::Draw part = op.draw().slice({{}, kept});
    ASSERT_TRUE(
        writes(part, cases::pick(whole_of(op), oracle::gather(op.shape, indices), part.dtype())))
        << op.describe() << ", trial " << trial;
  }
}

TEST_P(Conformance, ManyKeysWithFewValuesEach) {
  std::vector<sr::Key> keys = sr::split(sr::Key{5}, 700);
  keys[3].offset = ~0ULL;
  const auto* shared =
      static_cast<const sr::Key*>(GetParam().share(keys.data(), keys.size() * sizeof(sr::Key)));
  for (const DType dtype : {DType::float32, DType::float64, DType::bfloat16}) {
    for (const std::int64_t each : {1, 4, 7, 16, 512, 513}) {
      const Sizes shape{each > 100 ? 9 : 700, each};
      const sr::Draw draw = sr::draw({shared, {shape[0], 1}}, sr::Normal{}, dtype, shape);
      Bytes whole;
      std::vector<Sizes> kept{{}, {each - 1}};
      for (std::int64_t row = 0; row < shape[0]; ++row) {
        const sr::Key& key = keys[static_cast<std::size_t>(row)];
        const Bytes part = cases::bytes_from(
            draw, key.seed, keyed_sources(key, static_cast<std::uint64_t>(each), dtype));
        whole.insert(whole.end(), part.begin(), part.end());
        if (row % 3 == 1) kept[0].push_back(row);
      }
      ASSERT_TRUE(writes(draw, whole)) << each;
      ASSERT_TRUE(writes(draw.slice({{1, {}, 3}, {-1}}),
                         cases::pick(whole, oracle::gather(shape, kept), dtype)))
          << each;
    }
  }
}

// Some views lie over earlier ones, as tied weights do.
TEST_P(Conformance, AListGivesWhatSingleFillsWould) {
  constexpr std::int64_t room = 8192;  // bytes for each view
  constexpr std::int64_t count = 150;
  cases::Dice dice(7);
  Bytes memory(count * room, 0xA5);
  Bytes expected = memory;
  std::vector<sr::Draw> draws;
  std::vector<sr::View> views;
  for (std::int64_t i = 0; i < count; ++i) {
    cases::Op op = dice.op(room / 16);
    if (!dice.one_in(4)) op.sampler = main_samplers().at(1 + dice.bits() % 2);
    op = predictable(op);
    const std::int64_t first = room * (i > count / 2 && dice.one_in(5) ? dice.between(0, i) : i);
    const Bytes bytes = whole_of(op);
    std::copy(bytes.begin(), bytes.end(), expected.begin() + first);
    draws.push_back(op.draw());
    views.emplace_back(memory.data() + first, draws.back().dtype(), draws.back().shape());
  }
  GetParam().fill_list(draws, views, memory);
  EXPECT_TRUE(memory == expected);
}

// A GPU describes such tensors by how they differ from each other.
TEST_P(Conformance, AListOfOneSamplerAndSeedFillsAFlatBuffer) {
  const cases::Sampler sampler{"randn", sr::Normal{0, 0.02}, DType::bfloat16, 4};
  cases::Dice dice(10);
  Bytes memory(std::size_t{300} * 2 * 3000);
  Bytes expected;
  std::vector<sr::Draw> draws;
  std::vector<sr::View> views;
  for (int i = 0; i < 300; ++i) {
    const sr::State state{5, 4 * (dice.bits() >> 28)};
    const Sizes shape{dice.between(1, dice.one_in(4) ? 3000 : 700)};
    const cases::Op op = contiguous(sampler, sr::Gpu::named("nvidia:1:512"), state, shape);
    draws.push_back(op.draw());
    views.emplace_back(memory.data() + expected.size(), sampler.dtype, draws.back().shape());
    const Bytes bytes = whole_of(op);
    expected.insert(expected.end(), bytes.begin(), bytes.end());
  }
  expected.resize(memory.size());
  GetParam().fill_list(draws, views, memory);
  EXPECT_TRUE(memory == expected);
}

TEST_P(Conformance, OneBadPairStopsAWholeList) {
  const sr::Draw draw =
      sr::Generator(sr::Gpu::named("a100"), 0).draw(sr::Uniform{}, DType::float32, {4});
  Bytes memory(64, 0xA5);
  const sr::View fits{memory.data(), DType::float32, {4}};
  const sr::View too_long{memory.data() + 16, DType::float32, {5}};
  EXPECT_REFUSED(GetParam().fill_list({draw, draw}, {fits, too_long}, memory), "view",
                 "position 1");
  EXPECT_REFUSED(GetParam().fill_list({draw, draw}, {fits}, memory), "view", "each of 2 draws");
  GetParam().fill_list({}, {}, memory);
  EXPECT_EQ(memory, Bytes(64, 0xA5));
}

// Around the middle and the quarters, where sections meet, and at the far end.
TEST_P(Conformance, SlicesOfGiantTensors) {
  const cases::Sampler single{"randn", sr::Normal{}, DType::float32, 4};
  const cases::Sampler complex{"rand", sr::Uniform{}, DType::complex128, 2};
  const cases::Sampler bytes{"randint", sr::RandInt{0, 100}, DType::int8, 4};
  const sr::Gpu gpu = sr::Gpu::named("a100");
  const std::vector<cases::Op> ops = {
      contiguous(single, gpu, {3, 12}, {1, (1LL << 30) + 1}),
      contiguous(single, gpu, {3, 12}, {250'001, 12'289}),
      contiguous(complex, gpu, {3, 12}, {3, 100'000'003}),
      contiguous(bytes, gpu, {3, 12}, {1, (1LL << 31) - 1}),
      contiguous(bytes, gpu, {3, 12}, {1, 1LL << 31}),
      {single, gpu, {3, 12}, {70'001, 30'011}, {1, 70'001}},
      {single, gpu, {3, 12}, {70'001, 3'000}, {40'000, 2}},
      {single, gpu, {3, 12}, {5, 700'000'001}, {1LL << 32, 3}},
      {single, gpu, {3, 12}, {9, 50}, {1LL << 40, 1}},
  };
  for (const cases::Op& op : ops) {
    const oracle::Op reference = op.for_oracle();
    for (std::int64_t quarter = 1; quarter <= 4; ++quarter) {
      const std::int64_t row = op.shape[0] * quarter / 4;
      const std::int64_t column = op.shape[1] * quarter / 4;
      const sr::Range rows{std::max<std::int64_t>(row - 1, 0), std::min(row + 1, op.shape[0])};
      const sr::Range columns{column - 11, std::min(column + 10, op.shape[1])};
      std::vector<oracle::Source> sources;
      for (std::int64_t i = rows.start; i < rows.stop; ++i) {
        for (std::int64_t j = columns.start; j < columns.stop; ++j) {
          for (std::int64_t part = 0; part < (reference.shape.size() == 3 ? 2 : 1); ++part) {
            sources.push_back(oracle::find_element(reference, {i, j, part}).sources.at(0));
          }
        }
      }
      const sr::Draw slice = op.draw().slice({rows, columns});
      ASSERT_TRUE(writes(slice, cases::bytes_from(slice, op.state.seed, sources))) << op.describe();
    }
    ASSERT_EQ(op.state.offset + op.draw().increment(),
              oracle::find_element(reference, {0, 0, 0}).next_offset);
  }
}

TEST_P(Conformance, KeysCountBlocksAndWrapWithoutACarry) {
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::bfloat16}) {
    for (const std::uint64_t offset : {0ULL, (1ULL << 32) - 301, ~0ULL - 77}) {
      const sr::Key key{0x123456789ABCDEF, offset};
      for (const sr::Draw& draw : {sr::draw(key, sr::Uniform{-0.3, 0.77}, dtype, {41, 73}),
                                   sr::draw(key, sr::Normal{1, 2}, dtype, {41, 73})}) {
        const Bytes whole =
            cases::bytes_from(draw, key.seed, keyed_sources(key, 41ULL * 73, dtype));
        ASSERT_TRUE(writes(draw, whole)) << offset;
        ASSERT_TRUE(writes(draw, whole, {1, 41})) << offset;
        ASSERT_TRUE(writes(draw.slice({{1, 40}}),
                           {whole.begin() + static_cast<std::ptrdiff_t>(73 * size_of(dtype)),
                            whole.end() - static_cast<std::ptrdiff_t>(73 * size_of(dtype))}));
      }
    }
  }
}

TEST_P(Conformance, KeyedIntegers) {
  const sr::Key key{9, (1ULL << 32) - 301};
  for (const DType dtype : {DType::int8, DType::uint16, DType::int32, DType::int64}) {
    for (const sr::Draw& draw : {sr::draw(key, sr::RandInt{3, 100}, dtype, {41, 73}),
                                 sr::draw(key, sr::Bits{}, dtype, {41, 73})}) {
      const Bytes whole = cases::bytes_from(draw, key.seed, keyed_sources(key, 41ULL * 73, dtype));
      ASSERT_TRUE(writes(draw, whole)) << to_string(dtype);
      ASSERT_TRUE(writes(draw, whole, {1, 41})) << to_string(dtype);
    }
  }
}

TEST_P(Conformance, KeyBatchesBroadcast) {
  const std::vector<sr::Key> keys = sr::split(sr::Key{5}, 6);
  const auto* shared =
      static_cast<const sr::Key*>(GetParam().share(keys.data(), keys.size() * sizeof(sr::Key)));
  const sr::Draw draw =
      sr::draw({shared, {2, 1, 3, 1, 1}}, sr::Normal{}, DType::float32, {2, 4, 3, 5, 27});
  Bytes expected;
  for (std::size_t subtensor = 0; subtensor < 24; ++subtensor) {
    const sr::Key& key = keys[subtensor / 12 * 3 + subtensor % 3];
    const Bytes part = cases::bytes_from(draw, key.seed, keyed_sources(key, 135, DType::float32));
    expected.insert(expected.end(), part.begin(), part.end());
  }
  EXPECT_TRUE(writes(draw, expected));
}

TEST_P(Conformance, StateTensorsSupplyTheSeedAndABaseOffset) {
  cases::Dice dice(5);
  for (int trial = 0; trial < 60; ++trial) {
    const cases::Op op = predictable(dice.op(6000));
    const std::uint64_t relative = op.state.offset / 8 * 4;
    const sr::State base{op.state.seed, op.state.offset - relative};
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): fills only read it
    auto* fields = static_cast<std::uint64_t*>(const_cast<void*>(GetParam().share(&base, 16)));
    sr::Generator generator(op.profile, sr::StateTensors{{fields, {1}}, {fields + 1, {1}}});
    generator.set_offset(relative);
    const sr::Shard all{op.shape, {1}, {sr::replicate()}, 0};
    ASSERT_TRUE(writes(op.draw(generator, all, sr::Seeding::single_device), whole_of(op)))
        << op.describe();
  }
}

// No rule pairs them, but a kernel that took one mapping for another would write wrong values.
TEST_P(Conformance, AnySamplerServesAnyMapping) {
  if (!GetParam().serves_any_plan) GTEST_SKIP() << "it cannot be given such a plan";
  namespace detail = sr::detail;
  const cases::Op mask = contiguous({"dropout", sr::DropoutMask{}, DType::float32, 4},
                                    sr::Gpu::named("nvidia:1:256"), {7, 0}, {8192});
  const sr::Draw uniform = mask.generator().draw(sr::Uniform{}, DType::float32, {8192});
  const sr::Draw draw = detail::draw_of("Uniform", {{detail::plan_of(uniform).sampler(),
                                                     detail::plan_of(mask.draw()).sections(),
                                                     {8192},
                                                     {1},
                                                     0},
                                                    {1},
                                                    0});
  EXPECT_TRUE(writes(draw, cases::bytes_from(draw, 7, mask.run_oracle().sources)));
}

TEST_P(Conformance, RefusesAViewThatDoesNotFit) {
  const sr::Draw draw =
      sr::Generator(sr::Gpu::named("a100"), 0).draw(sr::Uniform{}, DType::float32, {2, 3});
  Bytes memory(64, 0xA5);
  EXPECT_THROW(GetParam().fill(draw, {memory.data(), DType::float32, {3, 2}}, memory), sr::Error);
  EXPECT_THROW(GetParam().fill(draw, {memory.data(), DType::float32, {6}}, memory), sr::Error);
  EXPECT_THROW(GetParam().fill(draw, {memory.data(), DType::int32, {2, 3}}, memory), sr::Error);
  EXPECT_EQ(memory, Bytes(64, 0xA5));
}

}  // namespace
