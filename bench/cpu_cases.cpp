#include <benchmark/benchmark.h>

#include <algorithm>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "bench/cases.hpp"
#include "cpu/simd/on_target.hpp"
#include "drawing.hpp"
#include "harness.hpp"
#include "shardrand/shardrand.hpp"

namespace bench {
namespace {

namespace sr = shardrand;
using sr::DType;
using MakeDraw = std::function<sr::Draw(sr::Generator&)>;

constexpr std::int64_t small = 1 << 16;  // below one wave
constexpr std::int64_t large = 1 << 24;

const sr::Gpu h100 = sr::Gpu::named("h100-sxm");

/// Has `add_cases(target)` add its cases for the widest vectors. Where those are AVX-512's, it adds
/// them again for AVX2.
void on_both_widths(const std::function<void(std::int64_t)>& add_cases) {
  add_cases(0);
  if (runnable_targets()[0] == HWY_AVX3) add_cases(HWY_AVX2);
}

const char* backend_on(std::int64_t target) { return target == 0 ? "cpu" : "cpu-avx2"; }

/// Each iteration makes a new draw, and fills it.
void add_draw(const std::string& sampler, const MakeDraw& make, std::int64_t target = 0,
              const sr::Profile& profile = h100, int threads = 1) {
  const sr::Generator fresh(profile, 42);
  sr::Generator trial = fresh;
  const sr::Draw example = make(trial);
  add({backend_on(target), sampler, example.dtype(), example.numel(), threads}, [=] {
    return [=, generator = fresh, chosen = std::make_shared<OnTarget>(target)](void* out) mutable {
      const sr::Draw draw = make(generator);
      sr::fill(sr::Cpu{threads}, draw, sr::View{out, draw.dtype(), draw.shape()});
    };
  });
}

template <class Distribution>
MakeDraw whole(const Distribution& distribution, DType dtype, const sr::Shape& shape) {
  return [=](sr::Generator& generator) { return generator.draw(distribution, dtype, shape); };
}

template <class Distribution>
MakeDraw part(const Distribution& distribution, const sr::Shape& shape,
              const std::vector<sr::Range>& box) {
  return [=](sr::Generator& generator) {
    return generator.draw(distribution, DType::float32, shape).slice(box);
  };
}

/// One of the cases of `shardrand bench`, with further options.
void add_sampler(const std::string& name, std::int64_t size, const std::string& options = "",
                 int threads = 1, std::int64_t target = 0) {
  const sr::cli::Drawing drawing(sr::cli::sized(sr::cli::sampler_command(name), size) +
                                 " --seed 42 " + options);
  add_draw(
      name, [drawing](sr::Generator& generator) { return drawing.next(generator); }, target,
      drawing.generator().profile(), threads);
}

template <class Distribution>
void add_sizes_and_parts(const std::string& name, const Distribution& distribution) {
  on_both_widths([&](std::int64_t target) {
    for (const DType dtype : {DType::float64, DType::float16, DType::bfloat16}) {
      add_draw(name, whole(distribution, dtype, {large}), target);
    }
    add_draw(name + "-columns", part(distribution, {4096, 14336}, {{}, {5376, 7168}}), target);
  });
  add_draw(name, whole(distribution, DType::float32, {64}));
  add_draw(name, whole(distribution, DType::float32, {1 << 28}));
  add_draw(name, whole(distribution, DType::float32, {8192, 8192}));
  add_draw(name + "-rows", part(distribution, {8192, 8192}, {{3072, 4096}}));
  add_draw(name, whole(distribution, DType::float32, {4096, 14336}));
  add_draw(name + "-middle", part(distribution, {1LL << 40}, {{1LL << 39, (1LL << 39) + 1000}}));
}

const std::set<std::string> headline{"rand", "randn", "randn-portable", "key-rand", "key-randn"};

void add_headline(std::int64_t size, int threads, std::int64_t target) {
  for (const std::string& name : headline) add_sampler(name, size, "", threads, target);
}

/// Uniforms whose indices or addresses do not follow each other.
void add_awkward_layouts() {
  const auto strided = [](const sr::Shape& shape, const sr::Strides& strides) -> MakeDraw {
    return [=](sr::Generator& generator) {
      return generator.draw(sr::Uniform{}, DType::float32, shape, strides);
    };
  };
  add_draw("rand-transposed", strided({4096, 4096}, {1, 4096}));
  add_draw("rand-channels-last", strided({64, 64, 64, 64}, {262144, 1, 4096, 64}));
  add_draw("rand-every-other", part(sr::Uniform{}, {2 * large}, {{0, {}, 2}}));
  on_both_widths([&](std::int64_t target) {
    add_draw("rand-four-channels", strided({16, 4, 512, 512}, {1 << 20, 1, 2048, 4}), target);
    add_draw("rand-two-of-three", part(sr::Uniform{}, {large / 2, 3}, {{}, {0, 2}}), target);
  });
  add_draw("rand-column", part(sr::Uniform{}, {1 << 20, 1000}, {{}, {7, 8}}));
  add_draw("rand-one-wide-shard", [](sr::Generator& generator) {
    const sr::Shape shape{4 * large - 1};  // uneven, so its last run is short
    return generator.draw(sr::Uniform{}, DType::float32, shape)
        .shard({shape, {4}, {sr::strided_shard(0, large)}, 0});
  });
  const auto keys = std::make_shared<std::vector<sr::Key>>(sr::split(sr::Key{42}, 1 << 20));
  for (const std::int64_t each : {4, 16}) {
    add_draw("key-batch-rand", [=](sr::Generator&) {
      return sr::draw({keys->data(), {1 << 20, 1}}, sr::Uniform{}, DType::float32, {1 << 20, each});
    });
  }
}

void add_other_samplers() {
  const std::string flash = "attention-mask";
  for (const sr::cli::BenchCase& sampler : sr::cli::sampler_cases()) {
    if (headline.count(sampler.name) > 0 || sampler.name == flash) continue;
    add_sampler(sampler.name, large, sampler.name == "random" ? "--dtype int64" : "");
  }
  add_sampler("exponential", large, "--dtype float64");
  on_both_widths([&](std::int64_t target) {
    add_sampler(flash, large, "", 1, target);
    constexpr std::int64_t length = 1 << 20;
    add({backend_on(target), "randperm", DType::int64, length}, [=] {
      return [generator = sr::Generator(h100, 42),
              chosen = std::make_shared<OnTarget>(target)](void* out) mutable {
        sr::randperm(sr::Cpu{1}, generator, sr::View{out, DType::int64, {length}});
      };
    });
  });
}

/// Each reads 128 rows of probabilities, and counts those as its values.
void add_tensor_ops() {
  const sr::Shape shape{128, large / 128};
  const auto add_op = [=](const char* name, auto op) {
    add({"cpu", name, DType::float32, large}, [=] {
      return [=, generator = sr::Generator(h100, 42),
              p = std::vector<float>(large, 0.3F)](void* out) mutable {
        op(generator, sr::ConstView{p.data(), shape}, out);
      };
    });
  };
  add_op("bernoulli-of-tensor", [](sr::Generator& generator, const sr::ConstView& p, void* out) {
    sr::bernoulli(sr::Cpu{1}, generator, p, {out, DType::float32, p.shape()});
  });
  add_op("multinomial", [](sr::Generator& generator, const sr::ConstView& p, void* out) {
    sr::multinomial(sr::Cpu{1}, generator, p, {out, DType::int64, {p.shape()[0], 1}});
  });
}

void add_triton() {
  add({"cpu", "triton-rand", DType::float32, small}, [] {
    return [](void* out) {
      for (int i = 0; i < small; ++i) static_cast<float*>(out)[i] = sr::triton::rand(42, i);
    };
  });
}

}  // namespace

void add_cpu_cases() {
  benchmark::AddCustomContext("shardrand_compiler", SHARDRAND_COMPILER);
  benchmark::AddCustomContext("shardrand_target", hwy::TargetName(runnable_targets()[0]));
  on_both_widths([](std::int64_t target) {
    for (const std::int64_t size : {small, large}) add_headline(size, 1, target);
  });
  add_headline(large, 2, 0);
  if (const auto cores = static_cast<int>(std::thread::hardware_concurrency()); cores > 2) {
    add_headline(large, cores, 0);
  }
  add_sizes_and_parts("rand", sr::Uniform{});
  add_sizes_and_parts("randn", sr::Normal{});
  add_awkward_layouts();
  add_other_samplers();
  add_tensor_ops();
  add_triton();
}

}  // namespace bench
