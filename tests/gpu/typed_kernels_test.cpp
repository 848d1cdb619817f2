// The examples of typed_kernels.cu, against the oracle.
#include "typed_kernels.hpp"

#include <cmath>
#include <cstring>

#include "on_device.hpp"
#include "shardrand/keys.hpp"
#include "shardrand/typed_draw.hpp"

namespace {

namespace sr = shardrand;
using cases::Bytes;
using sr::DType;

template <class T>
std::vector<T> as_vector(const Bytes& bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<unsigned char*>(items.data()));
  return items;
}

template <class T>
struct Array : DeviceBytes {
  explicit Array(const std::vector<T>& items)
      : DeviceBytes(items.data(), items.size() * sizeof(T)) {}
  [[nodiscard]] std::vector<T> items() const { return as_vector<T>(read()); }
};

template <class... Arguments>
void run(const std::string& name, std::int64_t thread_blocks, Arguments... arguments) {
  run_typed_kernel(name, static_cast<std::uint32_t>(thread_blocks), {&arguments...});
}

/// A part of a draw, and what the oracle has for it.
struct Expected {
  sr::Draw draw;
  Bytes bytes;
};

class TypedKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string obstacle = missing_gpu(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  }

  /// Often strided, and often one rank's shard. Never empty, and never in a GPU's inexact math.
  Expected random_part(const cases::Sampler& sampler) {
    for (;;) {
      cases::Op op = dice.op(6000);
      op.sampler = sampler;
      if (op.profile.gpu.vendor() == sr::Vendor::amd) op.profile.math = sr::Math::portable;
      Expected part{op.draw(),
                    cases::bytes_from(op.draw(), op.state.seed, op.run_oracle().sources)};
      if (dice.one_in(2)) {
        const cases::Sharding sharding = dice.sharding(op.shape);
        const std::int64_t rank = dice.between(0, oracle::product(sharding.mesh) - 1);
        const auto owned =
            oracle::owned_indices(op.shape, sharding.mesh, sharding.placements, rank);
        part = {part.draw.shard(sharding.shard(op.shape, rank)),
                cases::pick(part.bytes, oracle::gather(op.shape, owned), part.draw.dtype())};
      }
      if (!part.bytes.empty()) return part;
    }
  }

  std::int64_t thread_blocks() { return dice.one_of<std::int64_t>({1, 3, 8, 200}); }

  /// Adding to 2 shows an element that is visited twice, or not at all.
  void expect_perturbed_and_restored(const Expected& noise) {
    const Array<float> weights(std::vector(noise.bytes.size() / 4, 2.0F));
    const sr::TypedDraw<sr::Normal, float, 4> typed(noise.draw);
    std::vector<float> expected = as_vector<float>(noise.bytes);
    for (float& z : expected) z = std::fma(0.5F, z, 2.0F);
    run("perturb", thread_blocks(), weights.data(), 0.5F, typed);
    ASSERT_EQ(weights.items(), expected) << to_string(noise.draw.shape());
    run("perturb", thread_blocks(), weights.data(), -0.5F, typed);
    for (const float weight : weights.items()) ASSERT_NEAR(weight, 2, 0x1p-21);
  }

  cases::Dice dice{1};
  const cases::Sampler normal{"randn", sr::Normal{}, DType::float32, 4};
};

TEST_F(TypedKernels, WeightsArePerturbedAndRestored) {
  for (int trial = 0; trial < 100; ++trial) {
    ASSERT_NO_FATAL_FAILURE(expect_perturbed_and_restored(random_part(normal)));
  }
}

TEST_F(TypedKernels, NoiseComesFromKeysStateTensorsAndGiantTensors) {
  const sr::Key key{5, (1ULL << 32) - 100};
  const sr::Draw keyed = sr::draw(key, sr::Normal{}, DType::float32, {3001}).slice({{3}});
  std::vector<oracle::Source> sources;
  for (unsigned i = 3; i < 3001; ++i) sources.push_back({0, key.offset + i / 4, i % 4});
  expect_perturbed_and_restored({keyed, cases::bytes_from(keyed, key.seed, sources)});

  constexpr std::int64_t middle = 1 << 29;  // where two sections meet
  const cases::Op op{normal, sr::Gpu::named("nvidia:1:256"), {7, 8}, {2 * middle}, {1}};
  sources.clear();
  for (std::int64_t i = middle - 2500; i < middle + 2500; ++i) {
    sources.push_back(oracle::find_element(op.for_oracle(), {i}).sources.at(0));
  }
  const DeviceBytes state(&op.state, sizeof op.state);
  sr::Generator generator(op.profile, sr::StateTensors{{state.data(), DType::int64, {1}},
                                                       {state.data() + 8, DType::int64, {1}}});
  const sr::Draw part = generator.draw(sr::Normal{}, DType::float32, op.shape)
                            .slice({{middle - 2500, middle + 2500}});
  expect_perturbed_and_restored({part, cases::bytes_from(part, op.state.seed, sources)});
}

TEST_F(TypedKernels, DropoutHasPyTorchsMask) {
  for (int trial = 0; trial < 100; ++trial) {
    const DType input = dice.one_of<DType>({DType::float32, DType::bfloat16, DType::float64});
    const Expected mask = random_part({"dropout", sr::DropoutMask{0.2}, input, 4});
    const Array<float> x(std::vector(mask.bytes.size(), 3.0F));
    const Array<float> residual(std::vector(mask.bytes.size(), 1.0F));
    run("drop_and_add", thread_blocks(), residual.data(), x.data(), 1.25F,
        sr::TypedDraw<sr::DropoutMask, bool, 4>(mask.draw));
    run("apply_dropout", thread_blocks(), x.data(), 2.0F,
        sr::TypedDraw<sr::DropoutMask, bool>(mask.draw));
    std::vector<float> sums;
    std::vector<float> dropped;
    for (const unsigned char keep : mask.bytes) {
      sums.push_back(keep != 0 ? 4.75F : 1);
      dropped.push_back(keep != 0 ? 6 : 0);
    }
    SCOPED_TRACE(to_string(mask.draw.shape()) + " " + to_string(input));
    ASSERT_EQ(residual.items(), sums);
    ASSERT_EQ(x.items(), dropped);
  }
}

TEST_F(TypedKernels, StochasticRoundingGoesUpInProportion) {
  const cases::Op op{{"randint", sr::RandInt{0, 65536}, DType::uint16, 4},
                     sr::Gpu::named("nvidia:1:256"),
                     {3, 0},
                     {8000},
                     {1}};
  const Array<float> x(std::vector(8000, 1 + 0x1p-9F));  // a quarter of the way to the next
  const Array<std::uint16_t> out(std::vector<std::uint16_t>(8000, 0));
  run("round_stochastically", 8, out.data(), x.data(),
      sr::TypedDraw<sr::RandInt, std::uint16_t, 4>(op.draw()));
  auto expected =
      as_vector<std::uint16_t>(cases::bytes_from(op.draw(), 3, op.run_oracle().sources));
  for (std::uint16_t& bits : expected) bits = bits >= 0xC000 ? 0x3F81 : 0x3F80;
  EXPECT_EQ(out.items(), expected);
  EXPECT_NEAR(static_cast<double>(std::count(expected.begin(), expected.end(), 0x3F81)), 2000, 130);
}

TEST_F(TypedKernels, AtGivesTheVendorsHalves) {
  for (int trial = 0; trial < 30; ++trial) {
    const Expected part = random_part({"rand", sr::Uniform{}, DType::float16, 4});
    const DeviceBytes out(part.bytes.size());
    // The same bytes as a TypedDraw of __half, which a host compiler may not have.
    run("read_halves", thread_blocks(), out.data(),
        sr::TypedDraw<sr::Uniform, sr::Float16>(part.draw));
    ASSERT_EQ(out.read(), part.bytes) << to_string(part.draw.shape());
  }
}

}  // namespace
