#include <memory>
#include <string>

#include "cpu/simd/on_target.hpp"
#include "harness.hpp"
#include "shardrand/host.hpp"

namespace bench {
namespace {

namespace sr = shardrand;
using sr::DType;

constexpr std::int64_t large = 1 << 24;

template <class Distribution>
void add_fill(const std::string& name, const Distribution& distribution, DType dtype,
              int threads = 1, std::int64_t target = 0) {
  add({target == 0 ? "host" : "host-avx2", name, dtype, large, threads}, [=] {
    return [=, generator = sr::HostGenerator(sr::HostCpu::x86, 42),
            chosen = std::make_shared<OnTarget>(target)](void* out) mutable {
      fill(sr::Cpu{threads}, generator, distribution, sr::View{out, dtype, {large}});
    };
  });
}

template <class Distribution>
void add_headline(const std::string& name, const Distribution& distribution) {
  add_fill(name, distribution, DType::float32);
  add_fill(name, distribution, DType::float32, 2);
  add_fill(name, distribution, DType::float16);
  if (runnable_targets()[0] == HWY_AVX3) add_fill(name, distribution, DType::float32, 1, HWY_AVX2);
}

}  // namespace

void add_host_cases() {
  add_headline("rand", sr::Uniform{});
  add_headline("randn", sr::Normal{});
  add_fill("randn", sr::Normal{}, DType::float64);
  add_fill("randint", sr::RandInt{0, 1000}, DType::int64);
  add_fill("bernoulli", sr::Bernoulli{}, DType::float32);
  add_fill("exponential", sr::Exponential{}, DType::float32);
  add({"host", "randn-last-rows", DType::float32, 80000}, [] {
    return [](void* out) {
      sr::HostGenerator generator(sr::HostCpu::x86, 42);
      const sr::HostDraw rows =
          generator.draw(sr::Normal{}, DType::float32, {1000000, 10000}).slice({{-8}});
      fill(sr::Cpu{1}, rows, sr::View{out, rows.dtype(), rows.shape()});
    };
  });
}

}  // namespace bench
