#include "cpu/ops/tensor_op.hpp"

#include "cpu/fill/fill.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/engine_pass.hpp"
#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/evaluate/tensor_op.hpp"

namespace shardrand::detail {
namespace {

constexpr Index elements_per_task = 1 << 15;

#if defined(__x86_64__) && !defined(_WIN32)
/// Code for the oldest x86 has short vectors, and calls the C library for each fused multiply-add.
struct RunOnAvx2 {
  template <class Loop>
  static void run(const Loop& loop) {
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return on_avx2(loop);
    as_built(loop);
  }

  template <class Loop>
  [[gnu::target("avx2,fma"), gnu::flatten]] static void on_avx2(const Loop& loop) {
    loop();
  }
  template <class Loop>
  [[gnu::noinline, gnu::cold]] static void as_built(const Loop& loop) {
    loop();
  }
};
#else
using RunOnAvx2 = RunInPlace;
#endif

template <class Op>
void run_op(int threads, const typename Op::Function& function, const Plan& plan,
            const Inputs& inputs, const View& out) {
  const BoundTensorOp<Op, RunOnAvx2> op(function, plan, inputs, out);
  const Index tasks = ceil_div(op.size(), elements_per_task);
  const auto end_of = [&](Index task) {
    return minimum((task + 1) * elements_per_task, op.size());
  };
  for (Index task = 0; task < tasks; ++task) {
    throw_if_cancelled();
    op.require_accepted(task * elements_per_task, end_of(task));
  }
  if constexpr (is_over_lanes<typename Op::Function>) {
    if (const EnginePass pass = select_engine_pass(plan.function())) {
      const PhiloxState start = plan.sections().at(0).state.loaded();
      return run_in_parallel(threads, tasks, [&](Index task) {
        op.apply_to_lists(task * elements_per_task, end_of(task),
                          [&](auto& list) { pass(&function, start, &list); });
      });
    }
  }
  if constexpr (Op::Mapping::has_planes && !Op::Function::takes_engine) {
    // The sampler's values come from the SIMD passes.
    for_each_buffer(threads, plan, [&](const Buffer& buffer) {
      if (buffer.elements == nullptr) return void(op.apply(buffer.first, buffer.end));
      op.apply(buffer.first, buffer.end,
               reinterpret_cast<const typename Op::Sampler::Value*>(buffer.elements));
    });
  } else {
    run_in_parallel(threads, tasks,
                    [&](Index task) { op.apply(task * elements_per_task, end_of(task)); });
  }
}

}  // namespace

void run_tensor_op(int threads, const Plan& plan, const Inputs& inputs, const View& out) {
  if (plan.numel() == 0) return;
  // A new thread inherits this from the one that starts it.
  const DefaultFloatEnvironment environment;
  plan.function().visit([&](auto tag, const auto& function) {
    run_op<typename decltype(tag)::Type>(threads, function, plan, inputs, out);
  });
}

}  // namespace shardrand::detail
