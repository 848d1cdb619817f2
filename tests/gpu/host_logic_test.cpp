// What only the emulated runtime can show: chosen failures, and which kernels a fill launches.
#include <gtest/gtest.h>

#include <chrono>
#include <cstring>
#include <regex>

#include "instruments/gpu/special_functions.hpp"
#include "instruments/stream_hold.hpp"
#include "instruments/vendor_device.hpp"
#include "on_device.hpp"
#include "shardrand/keys.hpp"

namespace {

namespace sr = shardrand;
using emulated::Emulated;
using emulated::machine;
using emulated::Status;
using sr::DType;

const sr::Gpu h100 = sr::Gpu::named("h100-sxm");

class HostLogic : public testing::Test {
 protected:
  void SetUp() override { emulated::install(); }
  void TearDown() override { emulated::install(); }

  static std::string backend_error(const std::function<void()>& call) {
    try {
      call();
    } catch (const sr::Error& error) {
      EXPECT_EQ(error.kind(), sr::Error::Kind::backend);
      EXPECT_EQ(machine.last_error, Status::success) << "the error is left for the caller to find";
      return error.what();
    }
    return "no error";
  }

  /// The launches so far: "Element", or a ChainKernel's mapping and the type that it stores.
  static std::string launched() {
    static const std::regex chains(
        R"(ChainKernel<.*::(\w+)Mapping<(\d)u>, \S*?(\w+)(, \d+u)?[> ]+$)");
    std::string kinds;
    for (const emulated::Launch& launch : machine.launches) {
      std::smatch match;
      kinds += kinds.empty() ? "" : ", ";
      kinds += std::regex_search(launch.kernel, match, chains)            ? match.format("$1$2 $3")
               : launch.kernel.find("ElementKernel") != std::string::npos ? "Element"
                                                                          : launch.kernel;
    }
    return kinds;
  }

  /// The launches that fill a contiguous view `shift` bytes past alignment.
  static std::string kernels_for(const sr::Draw& draw, std::size_t shift = 0) {
    alignas(16) static char never_written[32];
    machine.runs_kernels = false;
    machine.launches.clear();
    fill(Emulated{}, draw, {never_written + shift, draw.dtype(), draw.shape()});
    return launched();
  }

  sr::Draw weight(const sr::Shape& shape) {
    return generator.draw(sr::Normal{0, 0.02}, DType::bfloat16, shape);
  }
  sr::Draw shard_of(const sr::Shape& shape, const sr::Mesh& mesh,
                    const std::vector<sr::Placement>& placements) {
    return weight(shape).shard({shape, mesh, placements, mesh.ranks() / 2 + 1});
  }

  float values[4] = {};
  const sr::View view{values, {4}};
  sr::Generator generator{h100, 0};
};

TEST_F(HostLogic, VendorErrorsArriveWithTheirCause) {
  machine.launch_status = Status::no_kernel_image;
  EXPECT_EQ(backend_error([&] { sr::rand(Emulated{}, generator, view); }),
            "emulated: cannot launch a fill: no code for this architecture (noKernelImage)");
  emulated::install({});
  EXPECT_EQ(backend_error([&] { sr::rand(Emulated{}, generator, view); }),
            "emulated: cannot find a GPU: no device is detected (noDevice)");
  EXPECT_EQ(generator.offset(), 0U);
}

TEST_F(HostLogic, AFailedAdvanceKeepsTheRelativeOffset) {
  sr::State state;
  sr::Generator relative(h100, sr::StateTensors{state.seed_view(), state.offset_view()});
  relative.set_offset(8);
  machine.launch_status = Status::no_memory;
  EXPECT_EQ(backend_error([&] { sr::advance(Emulated{}, relative); }),
            "emulated: cannot launch an advance: noMemory");
  EXPECT_EQ(relative.offset(), 8U);
}

TEST_F(HostLogic, TheRuntimeVisitsADeviceAndReturns) {
  machine.devices.push_back(h100);
  const sr::runtime::VendorRuntime<Platform> runtime;
  const sr::Draw draw = generator.draw(sr::Uniform{}, DType::float32, {4});
  EXPECT_EQ(runtime.gpu(1), h100);
  const auto on = [](int device) { return sr::runtime::Backend{sr::Vendor::nvidia, 0, device}; };
  const auto& plan = sr::detail::plan_of(draw);
  runtime.enqueue(on(1), plan, {}, view);
  EXPECT_EQ(machine.launches.at(0).device, 1);
  EXPECT_EQ(machine.current, 0);

  EXPECT_EQ(backend_error([&] { runtime.enqueue(on(2), plan, {}, view); }),
            "emulated: cannot select the GPU: invalidDevice");
  machine.largest_allocation = 8;
  EXPECT_EQ(backend_error([&] { runtime.compute_and_copy(on(0), plan, view); }),
            "emulated: cannot allocate GPU memory: noMemory");
  machine.launch_status = Status::no_kernel_image;
  EXPECT_THROW(runtime.enqueue(on(1), plan, {}, view), sr::Error);
  EXPECT_EQ(machine.current, 0);
}

TEST_F(HostLogic, EveryRealLayoutTakesOneLaunchWithVectorStores) {
  const sr::Placement rows = sr::shard(0);
  const sr::Placement columns = sr::shard(1);
  const std::pair<const char*, sr::Draw> layouts[] = {
      {"whole", weight({4096, 14336})},
      {"under one wave", weight({1000})},
      {"under four waves", weight({1024, 1024})},
      {"giant", weight({128256, 16384})},
      {"an eighth of the rows", shard_of({4096, 14336}, {8}, {rows})},
      {"a 64th of the rows", shard_of({4096, 14336}, {64}, {rows})},
      {"columns that divide the wave", shard_of({8192, 8192}, {8}, {columns})},
      {"other columns", shard_of({4096, 14336}, {8}, {columns})},
      {"ragged columns", shard_of({4096, 50257}, {8}, {columns})},
      {"columns of a giant", shard_of({128256, 16384}, {8}, {columns})},
      {"FSDP across tensor parallel", shard_of({16384, 11008}, {4, 4}, {rows, columns})},
      {"FSDP along it", shard_of({16384, 11008}, {4, 4}, {sr::strided_shard(0, 4), rows})},
      {"fused QKV rows", shard_of({12288, 4096}, {8}, {sr::strided_shard(0, 3)})},
      {"fused QKV columns", shard_of({4096, 12288}, {8}, {sr::strided_shard(1, 3)})},
      {"experts", shard_of({64, 2048, 7168}, {8, 4}, {rows, sr::shard(2)})},
      {"experts cut thrice", shard_of({64, 2048, 7168}, {8, 2, 4}, {rows, columns, sr::shard(2)})},
      {"every other row", weight({4096, 4096}).slice({{0, {}, 2}})},
  };
  for (const auto& [name, draw] : layouts) {
    EXPECT_EQ(kernels_for(draw), "Planar4 BFloat16") << name;
    EXPECT_EQ(kernels_for(draw, 2), "Planar4 BFloat16") << name;
  }
}

TEST_F(HostLogic, EachSamplerAndStreamHasItsKernel) {
  const sr::Shape shape{4096, 14336};
  const auto whole = [&](auto distribution, DType dtype) {
    return kernels_for(generator.draw(distribution, dtype, shape));
  };
  for (const auto& [dtype, stored] : {std::pair{DType::float32, "Planar4 float"},
                                      {DType::complex64, "Planar4 float"},
                                      {DType::float16, "Planar4 Float16"},
                                      {DType::float64, "Planar2 double"}}) {
    EXPECT_EQ(whole(sr::Uniform{}, dtype), stored);
    EXPECT_EQ(whole(sr::Normal{}, dtype), stored);
  }
  EXPECT_EQ(whole(sr::Normal{0, 1e-30}, DType::bfloat16), "Planar4 AnyStore");
  EXPECT_EQ(whole(sr::Exponential{}, DType::float16), "Planar4 Float16");
  EXPECT_EQ(whole(sr::Bernoulli{}, DType::boolean), "Planar4 bool");
  EXPECT_EQ(whole(sr::RandInt{0, 9}, DType::int32), "Planar4 int");
  EXPECT_EQ(whole(sr::Cauchy{}, DType::float16), "Planar4 AnyStore");
  EXPECT_EQ(whole(sr::Random{}, DType::int64), "Planar2 AnyStore");
  EXPECT_EQ(whole(sr::DropoutMask{}, DType::float16), "Packed8 bool");
  EXPECT_EQ(whole(sr::DropoutMask{}, DType::float32), "Packed4 bool");
  EXPECT_EQ(whole(sr::DropoutMask{}, DType::float64), "Packed2 bool");
  EXPECT_EQ(kernels_for(generator.draw(sr::DropoutMask{}, DType::float16, {1LL << 33})),
            "Packed8 bool");

  const sr::Key key;
  EXPECT_EQ(kernels_for(sr::draw(key, sr::Uniform{}, DType::float32, shape)), "Keyed4 float");
  EXPECT_EQ(
      kernels_for(sr::draw(key, sr::Normal{}, DType::bfloat16, shape).slice({{}, {5376, 7168}})),
      "Keyed4 BFloat16");
  EXPECT_EQ(kernels_for(sr::draw({&key, {2, 1}}, sr::Normal{}, DType::float64, {2, 1 << 20})),
            "Keyed2 double");
  EXPECT_EQ(kernels_for(weight({0})), "");
}

TEST_F(HostLogic, TheElementKernelServesWhatIsIrregular) {
  const sr::Key key;
  EXPECT_EQ(kernels_for(weight({4096, 4096}).slice({{}, {0, {}, 2}})), "Element");
  EXPECT_EQ(kernels_for(weight({4096, 4096}).slice({{}, {7, 8}})), "Element");
  EXPECT_EQ(kernels_for(sr::draw({&key, {100, 1}}, sr::Normal{}, DType::float32, {100, 64})),
            "Element");
}

TEST_F(HostLogic, ThreeThousandWholeTensorsTakeTwentyLaunches) {
  const auto launches_for = [](const std::function<sr::Draw(std::int64_t)>& draw_at) {
    std::vector<sr::Draw> draws;
    std::vector<sr::View> views;
    std::uintptr_t address = 1 << 20;  // as in one flat buffer, which is never written
    for (std::int64_t i = 0; i < 3000; ++i) {
      const sr::Draw& draw = draws.emplace_back(draw_at(i));
      views.emplace_back(sr::detail::bit_cast<void*>(address), draw.dtype(), draw.shape());
      address += static_cast<std::size_t>(draw.numel() + draw.numel() % 2) * size_of(draw.dtype());
    }
    machine.runs_kernels = false;
    machine.launches.clear();
    fill(Emulated{}, draws, views);
    EXPECT_EQ(launched().find("Element"), std::string::npos);
    return machine.launches.size();
  };
  const auto of_two_kinds = [&](std::int64_t i) {
    return i % 2 == 0 ? generator.draw(sr::Uniform{-0.1, 0.1}, DType::float32, {2 + i % 64})
                      : weight({2 + i % 64});
  };
  const auto of_all_sizes = [&](std::int64_t i) { return weight({2 + i * i * 3}); };
  const auto of_a_sharded_model = [&](std::int64_t i) {
    const sr::Shape shapes[] = {{4096, 4096}, {1024, 4096}, {14336, 4096}, {4096}, {4096, 14336}};
    const std::int64_t depth = i % 5 == 4 ? 1 + i / 50 : 1;
    return generator.draw(sr::Normal{0, 0.02 / static_cast<double>(depth)}, DType::bfloat16,
                          sr::Shard{shapes[i % 5], {8}, {sr::shard(0)}, 3}, sr::Seeding::dtensor);
  };
  EXPECT_LE(launches_for(of_two_kinds), 20U);
  EXPECT_LE(launches_for(of_all_sizes), 20U);
  EXPECT_LE(launches_for(of_a_sharded_model), 20U);
}

// Each of these differences must keep a tensor from repeating the task of one like it, or be
// applied to that task.
TEST_F(HostLogic, AListGivesEachTensorItsOwnValues) {
  const sr::Gpu small = sr::Gpu::named("nvidia:1:512");
  sr::Generator generators[] = {{small, 1}, {small, 2}, {small, sr::State{1, 1ULL << 42}}};
  cases::Dice dice(1);
  std::vector<sr::Draw> draws;
  std::vector<sr::View> views;
  std::vector<float> memory(4'000'000);
  std::size_t used = 0;
  for (int i = 0; i < 1200; ++i) {
    const sr::Shape shape{dice.between(2, dice.one_of<std::int64_t>({20, 600, 5000}))};
    const sr::Normal normal{dice.one_in(8) ? -0.0 : 0.0, dice.one_in(8) ? 0.0 : 1.0};
    const DType dtype = dice.one_of<DType>({DType::float32, DType::bfloat16});
    sr::Generator& source = generators[dice.one_in(4) ? dice.between(1, 2) : 0];
    const sr::Draw whole = dice.one_in(8)
                               ? sr::draw(sr::Key{1, dice.bits() % 1000}, normal, dtype, shape)
                           : dice.one_in(4) ? source.draw(sr::DropoutMask{0.3}, dtype, shape)
                                            : source.draw(normal, dtype, shape);
    const sr::Draw& draw = draws.emplace_back(dice.one_in(8) ? whole.slice({{1}}) : whole);
    const std::int64_t step = dice.one_in(8) ? 2 : 1;
    views.emplace_back(&memory.at(used), draw.dtype(), draw.shape(), sr::Strides{step});
    used += static_cast<std::size_t>(step * draw.numel());
  }
  ASSERT_LT(used, memory.size());
  for (std::size_t i = 0; i < draws.size(); ++i) fill(Emulated{}, draws[i], views[i]);
  const std::vector<float> one_by_one = memory;
  std::fill(memory.begin(), memory.end(), 0.0F);
  fill(Emulated{}, draws, views);
  EXPECT_EQ(std::memcmp(memory.data(), one_by_one.data(), memory.size() * sizeof(float)), 0);
}

TEST_F(HostLogic, TimedWorkIsEnqueuedBehindAHold) {
  using Hold = sr::instruments::StreamHold<Platform>;
  using Clock = std::chrono::steady_clock;
  std::size_t holds = 0;
  sr::instruments::VendorDevice<Platform>().seconds_for([&] { holds = machine.callbacks.size(); });
  EXPECT_EQ(holds, 1U);

  const Clock::time_point start = Clock::now();
  const Hold lasting(nullptr, std::chrono::milliseconds(5));
  must(Platform::wait_for_event(nullptr));
  EXPECT_GE(Clock::now() - start, std::chrono::milliseconds(5));

  static_cast<void>(Hold(nullptr, std::chrono::minutes(1)));
  must(Platform::wait_for_event(nullptr));
  EXPECT_LT(Clock::now() - start, std::chrono::minutes(1));
}

TEST_F(HostLogic, EachDeviceIsAskedForItsSizeOnce) {
  emulated::install({sr::Gpu::named("t4"), h100});
  for (const int device : {0, 1, 0, 1}) {
    machine.current = device;
    sr::rand(Emulated{}, generator, view);
    EXPECT_EQ(current_gpu(Emulated{}), machine.devices[static_cast<std::size_t>(device)]);
  }
  EXPECT_EQ(machine.size_queries, 4);  // two numbers for each
}

TEST_F(HostLogic, TheGridFollowsTheDeviceAndTheValuesDoNot) {
  const sr::Draw draw = sr::Generator(sr::Gpu::named("nvidia:1:256"), 5)
                            .draw(sr::Normal{}, DType::float32, {300'000});
  std::vector<float> on_small(300'000);
  std::vector<float> on_large(300'000);
  fill(Emulated{}, draw, {on_small.data(), draw.shape()});
  const std::uint32_t small_grid = machine.launches.at(0).thread_blocks;
  emulated::install({h100});
  fill(Emulated{}, draw, {on_large.data(), draw.shape()});
  EXPECT_LT(small_grid, machine.launches.at(0).thread_blocks);
  EXPECT_TRUE(on_small == on_large);
}

TEST(SpecialFunctions, InputsAreEveryFloatThatAWordRoundsTo) {
  using sr::detail::gpu::OfWords;
  EXPECT_EQ(OfWords::word(0), 0U);
  EXPECT_EQ(OfWords::word(OfWords::inputs - 1), UINT32_MAX);
  std::uint32_t gaps = 0;
  for (std::uint32_t number = 1; number < OfWords::inputs; ++number) {
    const auto before = static_cast<float>(OfWords::word(number - 1));
    const float neighbour = sr::detail::scalar::from_bits(sr::detail::scalar::to_bits(before) + 1);
    gaps += static_cast<float>(OfWords::word(number)) == std::max(before + 1, neighbour) ? 0U : 1U;
  }
  EXPECT_EQ(gaps, 0U);
}

struct Identity {
  static constexpr std::uint32_t inputs = 1300;
  static float input(std::uint32_t number) { return static_cast<float>(number); }
  static float model(float x) { return x; }
};

struct WrongFrom600 {
  template <class Function>
  static float evaluate(float x) {
    return x < 600 ? x : -x;
  }
};

TEST(SpecialFunctions, AComparisonCountsEachInputOnce) {
  std::vector<sr::detail::gpu::Disagreement> reports(512);
  const sr::detail::gpu::ComparisonKernel<Identity, WrongFrom600> kernel{reports.data()};
  std::uint32_t count = 0;
  for (std::uint32_t thread = 0; thread < 512; ++thread) {
    kernel({thread / 256, 2, thread % 256});
    count += reports[thread].count;
  }
  EXPECT_EQ(count, 700U);
  EXPECT_EQ(reports[88].first, 600U);
  EXPECT_EQ(reports[88].hardware, -600);
}

}  // namespace
