#include "conformance.hpp"

#include "cpu/simd/on_target.hpp"
#include "shardrand/cpu.hpp"

namespace {

namespace sr = shardrand;

std::vector<Backend> one_backend_per_target() {
  std::vector<Backend> backends;
  for (const std::int64_t target : runnable_targets()) {
    const auto fill = [target](const auto& draws, const auto& views, cases::Bytes& /*memory*/) {
      const OnTarget chosen(target);
      sr::fill(sr::Cpu{}, draws, views);
    };
    backends.push_back({hwy::TargetName(target), fill, fill});
    backends.back().bernoulli = [target](sr::Generator& generator, const sr::View& p,
                                         const sr::View& out, cases::Bytes& /*memory*/) {
      const OnTarget chosen(target);
      bernoulli(sr::Cpu{}, generator, p, out);
    };
  }
  return backends;
}

INSTANTIATE_TEST_SUITE_P(Cpu, Conformance, testing::ValuesIn(one_backend_per_target()),
                         backend_name);

}  // namespace
