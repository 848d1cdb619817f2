#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "gpu/device.hpp"
#include "gpu/kernel_choice.hpp"
#include "shardrand/detail/evaluate/fill_list.hpp"
#include "shardrand/state.hpp"

// The entries of a GPU back end, over its `Api`.
namespace shardrand::detail::gpu {

/// Whether a captured graph would hold the plan's state, and so repeat values that should not.
inline bool has_host_state(const Plan& plan) {
  const Sections& sections = plan.sections();
  return plan.numel() > 0 && !sections.mapping.is_keyed() &&
         sections.state.offset_tensor == nullptr;
}

template <class Api>
Launcher<Api> launcher_for(const typename Api::Backend& backend, bool with_host_state) {
  const Gpu device = current_gpu<Api>();
  if (with_host_state && !backend.allow_repeats && is_capturing<Api>(backend.stream)) {
    refuse("state", "expected state tensors or allow_repeats during graph capture, got a state on ",
           "the host, which would give every replay the same values");
  }
  return {backend.stream, device};
}

template <class Api>
void run(const typename Api::Backend& backend, const Plan& plan, const Inputs& inputs,
         const View& out) {
  plan.require_fit(out);
  if (plan.numel() == 0) return;
  Launcher<Api> launcher = launcher_for<Api>(backend, has_host_state(plan));
  if (plan.function()) {
    return plan.function().visit([&](auto tag, const auto& function) {
      using Kernel = TensorOpKernel<typename decltype(tag)::Type>;
      const Kernel kernel{{function, plan, inputs, out}};
      launcher.launch_over(ceil_div(kernel.op.size(), Kernel::batch), kernel);
    });
  }
  KernelChoice<Api>(launcher, plan, out).enqueue();
  launcher.flush();
}

/// Puts fills that take the same kernel side by side, so that they share its launch. Among those,
/// falling sizes of the same sampler and seed let most of them be repeats.
inline auto alike_together(const std::vector<Fill>& fills) {
  std::multimap<std::tuple<unsigned, SamplerKey, std::uint64_t, std::int64_t>, Fill> sorted;
  for (const Fill& fill : fills) {
    const Sections& sections = fill.plan->sections();
    sorted.emplace(std::tuple(sections.mapping.kind(), key_of(fill.plan->sampler()),
                              sections.state.seed, -fill.plan->numel()),
                   fill);
  }
  return sorted;
}

template <class Api>
void run(const typename Api::Backend& backend, const std::vector<const Plan*>& plans,
         const std::vector<View>& views) {
  const std::vector<std::vector<Fill>> rounds = in_rounds(plans, views);
  if (rounds.empty()) return;
  Launcher<Api> launcher = launcher_for<Api>(
      backend, std::any_of(plans.begin(), plans.end(),
                           [](const Plan* plan) { return has_host_state(*plan); }));
  for (const std::vector<Fill>& round : rounds) {
    for (const auto& [order, fill] : alike_together(round)) {
      KernelChoice<Api>(launcher, *fill.plan, *fill.out).enqueue();
    }
    launcher.flush();
  }
}

template <class Api>
void advance(const typename Api::Backend& backend, const StateTensors& state,
             std::uint64_t increment) {
  require_whole_blocks(increment);
  check<Api>(Api::launch(backend.stream, 1, AdvanceKernel{state.offset(), increment}),
             "launch an advance");
}

}  // namespace shardrand::detail::gpu
