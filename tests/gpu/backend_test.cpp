// What every GPU back end must do, besides the conformance suite.
#include <gtest/gtest.h>

#include "on_device.hpp"
#include "shardrand/keys.hpp"

namespace {

namespace sr = shardrand;
using cases::Bytes;
using sr::DType;

INSTANTIATE_TEST_SUITE_P(Gpu, Conformance, testing::Values(platform_backend()), backend_name);

const sr::Gpu small_gpu = sr::Gpu::named("nvidia:1:256");

/// From the oracle: `torch.rand(size)` on the small GPU.
Bytes rand_at(const sr::State& state, std::int64_t size) {
  const cases::Op op{{"rand", sr::Uniform{}, DType::float32, 4}, small_gpu, state, {size}, {1}};
  return cases::bytes_from(op.draw(), state.seed, op.run_oracle().sources);
}

Bytes bytes_of(const sr::State& state) {
  const auto bytes = state.to_bytes();
  return {bytes.begin(), bytes.end()};
}

struct Floats : DeviceBytes {
  explicit Floats(std::int64_t size)
      : DeviceBytes(Bytes(4 * static_cast<std::size_t>(size)).data(),
                    4 * static_cast<std::size_t>(size)),
        view(data(), DType::float32, {size}) {}
  sr::View view;
};

struct DeviceState : DeviceBytes {
  explicit DeviceState(const sr::State& state) : DeviceBytes(&state, sizeof state) {}
  sr::StateTensors tensors{{data(), DType::int64, {1}}, {data() + 8, DType::int64, {1}}};
};

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string obstacle = missing_gpu(); !obstacle.empty()) GTEST_SKIP() << obstacle;
    must(Platform::create_stream(&backend.stream));
  }

  void TearDown() override {
    if (executable_ != nullptr) must(Platform::destroy_executable(executable_));
    if (backend.stream != nullptr) must(Platform::destroy_stream(backend.stream));
  }

  void capture(const std::function<void()>& work) {
    must(Platform::begin_capture(backend.stream, Platform::strict_capture));
    work();
    Platform::Graph graph = nullptr;
    must(Platform::end_capture(backend.stream, &graph));
    must(Platform::instantiate(&executable_, graph));
    must(Platform::destroy_graph(graph));
  }

  void replay() { must(Platform::launch_graph(executable_, backend.stream)); }

  Platform::Backend backend;

 private:
  Platform::Executable executable_ = nullptr;
};

TEST_F(OnGpu, ReplaysContinueTheStreamPastA32BitIntragraphOffset) {
  constexpr std::uint64_t gap = (1ULL << 34) + 4;
  const DeviceState state({42, 100});
  const Floats first(3000);  // 12 words
  const Floats second(10);   // 4 words
  sr::Generator generator(small_gpu, state.tensors);
  capture([&] {
    sr::rand(backend, generator, first.view);
    generator.reserve(gap);
    sr::rand(backend, generator, second.view);
    sr::advance(backend, generator);
  });
  EXPECT_EQ(first.read(), Bytes(12000)) << "capture runs nothing";

  for (std::uint64_t offset = 100; offset < 3 * gap; offset += 12 + gap + 4) {
    EXPECT_EQ(state.read(), bytes_of({42, offset}));
    replay();
    EXPECT_EQ(first.read(), rand_at({42, offset}, 3000));
    EXPECT_EQ(second.read(), rand_at({42, offset + 12 + gap}, 10));
  }
}

TEST_F(OnGpu, ReplaysReadTheStateTensorsAfresh) {
  DeviceState state({1, 0});
  const Floats out(2048);
  sr::Generator generator(small_gpu, state.tensors);
  capture([&] { sr::rand(backend, generator, out.view); });
  const sr::State reseeded{0xABCDEF0123456789, 1ULL << 40};
  state.write(&reseeded);
  replay();
  EXPECT_EQ(out.read(), rand_at(reseeded, 2048));
  EXPECT_EQ(state.read(), bytes_of(reseeded)) << "fills only read the state";
}

TEST_F(OnGpu, CaptureRefusesHostStateUnlessAllowedToRepeat) {
  const Floats refused(100);
  const Floats repeated(100);
  sr::Generator generator(small_gpu, 7);
  capture([&] {
    EXPECT_THROW(sr::rand(backend, generator, refused.view), sr::Error);
    EXPECT_EQ(generator.offset(), 0U);
    const std::vector draws{sr::Generator(generator).draw(sr::Uniform{}, DType::float32, {100})};
    EXPECT_THROW(fill(backend, draws, {refused.view}), sr::Error);
    sr::rand(Platform::Backend{backend.stream, true}, generator, repeated.view);
  });
  replay();
  replay();
  EXPECT_EQ(refused.read(), Bytes(400));
  EXPECT_EQ(repeated.read(), rand_at({7, 0}, 100));
}

TEST_F(OnGpu, CaptureAcceptsKeys) {
  const Floats out(2);
  const sr::Draw draw = sr::draw(sr::Key{9, 5}, sr::Uniform{}, DType::float32, {2});
  capture([&] { fill(backend, draw, out.view); });
  replay();
  EXPECT_EQ(out.read(), cases::bytes_from(draw, 9, {{0, 5, 0}, {0, 5, 1}}));
}

TEST_F(OnGpu, OffsetsOnTheDeviceWrapButRelativeOnesAreChecked) {
  const DeviceState state({3, ~0ULL - 7});
  const Floats out(5);
  sr::Generator generator(small_gpu, state.tensors);
  generator.set_offset(16);
  sr::rand(backend, generator, out.view);
  sr::advance(backend, generator);
  EXPECT_EQ(out.read(), rand_at({3, 8}, 5));

  EXPECT_THROW(advance(backend, state.tensors, 6), sr::Error);
  generator.set_offset(~0ULL - 3);
  EXPECT_THROW(sr::rand(backend, generator, out.view), sr::Error);
  EXPECT_EQ(state.read(), bytes_of({3, 12}));
}

TEST_F(OnGpu, RunsCrossFromOneSectionIntoTheNext) {
  constexpr std::int64_t reach = 2504;
  for (const std::int64_t size : {1LL << 30, (1LL << 30) - 2}) {
    const cases::Op op{{"rand", sr::Uniform{}, DType::float32, 4}, small_gpu, {3, 4}, {size}, {1}};
    std::vector<oracle::Source> sources;
    for (std::int64_t i = size / 2 - reach; i < size / 2 + reach; ++i) {
      sources.push_back(oracle::find_element(op.for_oracle(), {i}).sources.at(0));
    }
    const Floats out(2 * reach);
    fill(backend, op.draw().slice({{size / 2 - reach, size / 2 + reach}}), out.view);
    EXPECT_EQ(out.read(), cases::bytes_from(op.draw(), 3, sources)) << size;
  }
}

TEST_F(OnGpu, EachKeyOfABatchFillsItsOwnLargeSubtensor) {
  constexpr std::int64_t subtensor = (1 << 18) + 3;
  const std::vector<sr::Key> keys = sr::split(sr::Key{5}, 2);
  const DeviceBytes on_device(keys.data(), 2 * sizeof(sr::Key));
  const sr::KeyBatch batch{reinterpret_cast<const sr::Key*>(on_device.data()), {2, 1}};
  const sr::Draw draw = sr::draw(batch, sr::Uniform{}, DType::float32, {2, subtensor});
  const Floats out(2 * subtensor);
  fill(backend, draw, {out.data(), DType::float32, draw.shape()});
  for (std::size_t row = 0; row < 2; ++row) {
    std::vector<oracle::Source> sources(subtensor);
    for (unsigned i = 0; i < subtensor; ++i) sources[i] = {0, keys[row].offset + i / 4, i % 4};
    EXPECT_TRUE(out.read(row * subtensor * 4, subtensor * 4) ==
                cases::bytes_from(draw, keys[row].seed, sources));
  }
}

TEST_F(OnGpu, TheRuntimeCopiesToHostMemory) {
  const sr::runtime::VendorRuntime<Platform> runtime;
  EXPECT_EQ(runtime.gpu(sr::runtime::Backend::current_device), current_gpu(backend));
  const sr::Draw draw = sr::Generator(small_gpu, 8).draw(sr::Uniform{}, DType::float32, {1500});
  Bytes host(6000);
  runtime.compute_and_copy({}, sr::detail::plan_of(draw), {host.data(), DType::float32, {1500}});
  EXPECT_EQ(host, rand_at({8, 0}, 1500));
  EXPECT_THROW(runtime.compute_and_copy({}, sr::detail::plan_of(draw.slice({{0, 9}})),
                                        {host.data(), DType::float32, {9}, {2}}),
               sr::Error);
}

}  // namespace
