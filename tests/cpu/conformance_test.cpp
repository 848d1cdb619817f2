#include "conformance.hpp"

#include "on_target.hpp"
#include "shardrand/cpu.hpp"

namespace {

namespace sr = shardrand;

std::vector<Backend> one_backend_per_target() {
  std::vector<Backend> backends;
  for (const std::int64_t target : runnable_targets()) {
    backends.push_back({hwy::TargetName(target), [target](const sr::Draw& draw, const sr::View& out,
                                                          cases::Bytes& /*memory*/) {
                          const OnTarget chosen(target);
                          sr::fill(sr::Cpu{}, draw, out);
                        }});
  }
  return backends;
}

INSTANTIATE_TEST_SUITE_P(Cpu, Conformance, testing::ValuesIn(one_backend_per_target()),
                         backend_name);

}  // namespace
