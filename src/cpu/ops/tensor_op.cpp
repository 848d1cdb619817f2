#include "cpu/ops/tensor_op.hpp"

#include "cpu/fill/fill.hpp"
#include "cpu/parallel.hpp"
#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/evaluate/tensor_op.hpp"

namespace shardrand::detail {
namespace {

constexpr Index elements_per_task = 1 << 15;

#if defined(__x86_64__) && !defined(_WIN32)
template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void on_avx2(const Work& work) {
  work();
}
#endif

/// Code for the oldest x86 calls the C library for each fused multiply-add.
template <class Work>
void with_fma_instructions(const Work& work) {
#if defined(__x86_64__) && !defined(_WIN32)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return on_avx2(work);
#endif
  work();
}

template <class Op>
void run_bound(int threads, const Plan& plan, const BoundTensorOp<Op>& op) {
  const Index tasks = ceil_div(op.size(), elements_per_task);
  const auto end_of = [&](Index task) {
    return minimum((task + 1) * elements_per_task, op.size());
  };
  for (Index task = 0; task < tasks; ++task) {
    throw_if_cancelled();
    op.require_accepted(task * elements_per_task, end_of(task));
  }
  if constexpr (Op::Mapping::has_planes && !Op::Function::takes_engine) {
    // The sampler's values come from the SIMD passes.
    for_each_buffer(threads, plan, [&](const Buffer& buffer) {
      if (buffer.elements == nullptr) return void(op.apply(buffer.first, buffer.end));
      const auto* values = reinterpret_cast<const typename Op::Sampler::Value*>(buffer.elements);
      with_fma_instructions([&] { op.apply(buffer.first, buffer.end, values); });
    });
  } else {
    run_in_parallel(threads, tasks, [&](Index task) {
      with_fma_instructions([&] { op.apply(task * elements_per_task, end_of(task)); });
    });
  }
}

}  // namespace

void run_tensor_op(int threads, const Plan& plan, const Inputs& inputs, const View& out) {
  if (plan.numel() == 0) return;
  // A new thread inherits this from the one that starts it.
  const DefaultFloatEnvironment environment;
  plan.function().visit([&](auto tag, const auto& function) {
    run_bound(threads, plan,
              BoundTensorOp<typename decltype(tag)::Type>(function, plan, inputs, out));
  });
}

}  // namespace shardrand::detail
