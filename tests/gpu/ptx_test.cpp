// Runs the PTX that nvcc made of the kernels, with its fusing, inline assembly and math library.
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "own_kernel_check.hpp"
#include "ptx/kernel.hpp"
#include "shardrand/detail/values/erfinv.hpp"
#include "typed_kernels.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;

std::string contents(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void run_ptx(const emulated::Launch& launch, const void* arguments) {
  static const std::string module = contents(BACKEND_PTX);
  static std::map<std::string, ptx::Kernel> kernels;
  kernels.try_emplace(launch.kernel, module, launch.kernel)
      .first->second.run(launch.thread_blocks, 1, sr::detail::gpu::thread_block_size, {arguments});
}

Backend ptx_backend() {
  Backend backend = platform_backend();
  backend.name = "ptx";
  backend.hardware = sr::Vendor::nvidia;
  emulated::machine.executor = run_ptx;
  return backend;
}

INSTANTIATE_TEST_SUITE_P(Gpu, Conformance, testing::Values(ptx_backend()), backend_name);

// Under GPU math these call NVIDIA's own log, exp, tan and sincospi; the oracle calls ours.
TEST(Ptx, Float64FunctionsTakeTheStepsOfNvidiasLibrary) {
  constexpr std::int64_t size = 200'000;
  for (const cases::Sampler& sampler :
       {cases::Sampler{"exponential", sr::Exponential{}, DType::float64, 2},
        {"randn", sr::Normal{}, DType::float64, 2},
        {"cauchy", sr::Cauchy{}, DType::float64, 2},
        {"log-normal", sr::LogNormal{0, 30}, DType::float64, 2}}) {
    const cases::Op op{sampler, sr::Gpu::named("nvidia:1:256"), {2, 0}, {size}, {1}};
    cases::Bytes memory(8 * size);
    ptx_backend().fill(op.draw(), {memory.data(), DType::float64, {size}}, memory);
    EXPECT_TRUE(memory == cases::bytes_from(op.draw(), 2, op.run_oracle().sources)) << sampler.name;
  }
}

// A word that rounds to u = 1 has a radius of -0, which the shortened square root must not lose.
TEST(Ptx, NormalsSurviveAUniformOfOne) {
  const sr::State state{0, 4ULL * 38471471};
  ASSERT_GE(oracle::philox(state.seed, 0, state.offset / 4)[0], 0xFFFFFF80);
  const cases::Op op{{"randn", sr::Normal{-0.0, 1}, DType::float32, 4},
                     sr::Gpu::named("nvidia:1:256"),
                     state,
                     {1024},
                     {1}};
  cases::Bytes memory(4096);
  ptx_backend().fill(op.draw(), {memory.data(), DType::float32, {1024}}, memory);
  EXPECT_TRUE(memory == cases::bytes_from(op.draw(), 0, op.run_oracle().sources));
}

TEST(Ptx, OwnKernelsUseTheHeadersAlone) {
  const std::string module = contents(OWN_KERNEL_PTX);
  check_add_noise([&](float* x, const sr::Draw& noise) {
    ptx::Kernel(module, "add_noise").run(12, 1, 256, {&x, &noise});
  });
  check_first_words([&](std::uint32_t* words, unsigned threads, const sr::State& state) {
    ptx::Kernel(module, "first_words").run(1, 1, threads, {&words, &state});
  });
  check_triton_values([&](float* pairs, unsigned threads, std::uint64_t seed) {
    ptx::Kernel(module, "triton_values").run(1, 1, threads, {&pairs, &seed});
  });
}

TEST(Ptx, OurErfinvTakesTheStepsOfNvidiasLibrary) {
  // Even steps from -1 to 1, and then the floats next to those ends, where the other formula holds.
  constexpr unsigned half = 1 << 17;
  std::vector<float> inputs;
  for (unsigned i = 0; i < half; ++i) {
    inputs.push_back(static_cast<float>(2.0 * i / (half - 1) - 1));
    inputs.push_back((i % 2 == 0 ? 1.0F : -1.0F) * (1 - static_cast<float>(i) * 0x1p-24F));
  }
  std::vector<float> theirs = inputs;
  float* data = theirs.data();
  ptx::Kernel(contents(OWN_KERNEL_PTX), "vendors_erfinv").run(2 * half / 256, 1, 256, {&data});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_EQ(sr::detail::scalar::erfinv(inputs[i]), theirs[i]) << inputs[i];
  }
}

TEST(Ptx, WhatThePtxAloneDoesNotDecideIsNotANumber) {
  const auto result_of = [](const std::string& code) {
    const std::string module = ".entry k(\n.param .u64 out\n)\n{\nmov.f32 %f1, 0f40400000;" + code +
                               "ld.param.u64 %rd1, [out];\nst.global.f32 [%rd1], %f3;\n}\n";
    float result = 0;
    float* out = &result;
    ptx::Kernel(module, "k").run(1, 1, 1, {&out});
    return result;
  };
  EXPECT_EQ(result_of("mul.rn.f32 %f2, %f1, %f1; add.f32 %f3, %f2, %f1;"), 12);
  EXPECT_TRUE(std::isnan(result_of("mul.f32 %f2, %f1, %f1; add.f32 %f3, %f2, %f1;")));
  EXPECT_TRUE(std::isnan(result_of("tanh.approx.f32 %f3, %f1;")));
  EXPECT_THROW(result_of("brev.b32 %f3, %f1;"), std::runtime_error);
}

}  // namespace

void run_typed_kernel(const std::string& name, std::uint32_t thread_blocks,
                      std::vector<void*> arguments) {
  static const std::string module = contents(TYPED_KERNELS_PTX);
  static std::map<std::string, ptx::Kernel> kernels;
  kernels.try_emplace(name, module, name)
      .first->second.run(thread_blocks, 1, 32, {arguments.begin(), arguments.end()});
}
