// The functions of shardrand/host.hpp that take a Cpu.
#include "cpu/parallel.hpp"
#include "host/simd.hpp"
#include "shardrand/detail/index/chunks.hpp"
#include "shardrand/host.hpp"

namespace shardrand {

// Each thread takes one stretch of the elements, and jumps to its first word.
detail::host::Twister detail::host::run(const Cpu& cpu, const HostDraw& draw, const View& out) {
  require_threads(cpu.threads);
  const IndexLayout layout = DrawAccess::layout(draw, out);
  const Plan& plan = DrawAccess::plan(draw);
  const Passes passes = select_passes(plan.sampler);
  const int threads = threads_for(layout.size(), cpu.threads);
  const auto parts = static_cast<Index>(threads);
  Twister end{};
  run_in_parallel(threads, parts, [&](Index part) {
    const auto [start, count] = chunk(layout.size(), parts, part);
    Writer writer(plan, passes, layout, out.data());
    writer.write(start, start + count, throw_if_cancelled);
    if (part == parts - 1) end = writer.twister();
  });
  return end;
}

void randperm(const Cpu& /*cpu*/, HostGenerator& generator, const View& out) {
  using detail::host::StateAccess;
  generator.set_state(StateAccess::wrap(
      permute(StateAccess::open(generator.state()), out, detail::throw_if_cancelled)));
}

}  // namespace shardrand
