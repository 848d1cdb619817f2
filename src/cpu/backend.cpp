// The entries of the CPU back end.
#include "cpu/fill/fill.hpp"
#include "cpu/ops/tensor_op.hpp"
#include "cpu/parallel.hpp"
#include "shardrand/detail/backends/cpu.hpp"
#include "shardrand/detail/evaluate/fill_list.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"

namespace shardrand {

void detail::run(const Cpu& cpu, const Plan& plan, const Inputs& inputs, const View& out) {
  require_threads(cpu.threads);
  require_reachable(plan);
  const int threads = threads_for(static_cast<Index>(plan.numel()) * plan.parts(), cpu.threads);
  if (plan.function()) return run_tensor_op(threads, plan, inputs, out);
  fill_on_threads(threads, plan, out);
}

void detail::run(const Cpu& cpu, const std::vector<const Plan*>& plans,
                 const std::vector<View>& views) {
  require_threads(cpu.threads);
  const std::vector<std::vector<Fill>> rounds = in_rounds(plans, views);
  for (const Plan* plan : plans) require_reachable(*plan);
  for (const std::vector<Fill>& round : rounds) {
    // A large tensor has all the threads to itself. Each of the others goes to one thread.
    std::vector<Fill> small;
    Index elements = 0;
    for (const Fill& fill : round) {
      const auto size = static_cast<Index>(fill.plan->numel());
      if (const int threads = threads_for(size, cpu.threads); threads > 1) {
        fill_on_threads(threads, *fill.plan, *fill.out);
      } else {
        small.push_back(fill);
        elements += size;
      }
    }
    run_in_parallel(threads_for(elements, cpu.threads), small.size(),
                    [&](Index task) { fill_on_threads(1, *small[task].plan, *small[task].out); });
  }
}

void advance(const Cpu& /*cpu*/, const StateTensors& state, std::uint64_t increment) {
  detail::advance_on_host(*state.offset(), increment);
}

}  // namespace shardrand
