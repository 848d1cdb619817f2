#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/grid.hpp"
#include "gpu/store.hpp"
#include "shardrand/detail/evaluate/strips.hpp"
#include "shardrand/detail/evaluate/tensor_op.hpp"
#include "shardrand/detail/evaluate/workers.hpp"
#include "shardrand/detail/plan/plan.hpp"

// The kernels of every GPU back end. No thread waits for another, so a loop over the threads runs
// them on a CPU too.
namespace shardrand::detail::gpu {

/// Both vendors take 4 KiB of arguments, of which HIP's runtime may want some.
inline constexpr std::size_t most_argument_bytes = 4096 - 256;

/// Follows the chains of several rectangles, which may belong to different tensors.
template <class Sampler, class Mapping, class Sink>
struct ChainKernel {
  struct Task {
    Chains chains;
    Sink sink;
    Sampler sampler;
    Segments segments;
    std::uint32_t end_thread_block;  // its thread blocks follow those of the task before
  };
  static constexpr std::size_t capacity = most_argument_bytes / sizeof(Task);

  Task tasks[capacity];

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    std::uint32_t number = 0;
    std::uint32_t first_thread_block = 0;
    SHARDRAND_KEEP_LOOP
    while (thread.thread_block >= tasks[number].end_thread_block)
      first_thread_block = tasks[number++].end_thread_block;
    const Task& task = tasks[number];
    ChainLoop<Sampler, Mapping, Sink>(task.sampler, task.chains, task.sink)
        .follow(task.segments,
                (thread.thread_block - first_thread_block) * thread_block_size + thread.member,
                (task.end_thread_block - first_thread_block) * thread_block_size);
  }
};

// It trades threads for registers, which keep all that a chain's iterations have in common.
template <class Sampler, class Mapping, class Sink>
inline constexpr unsigned thread_blocks_per_multiprocessor<ChainKernel<Sampler, Mapping, Sink>> = 2;

/// A thread finds each of its elements on its own, and uses one place of a block. Serves any
/// layout.
template <class Sampler>
struct ElementKernel {
  Sampler sampler;
  Sections sections;
  IndexLayout layout;
  AnyStore memory;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    follow_elements(layout, sections, sampler, thread.number(), thread.count(),
                    [&](std::int64_t address, auto value) {
                      memory.visit<decltype(value)>([&](auto* data) {
                        data[address] = to_element<std::remove_pointer_t<decltype(data)>>(value);
                      });
                    });
  }
};

/// A thread computes one strip at a time.
template <class Strips>
struct StripKernel {
  Strips strips;
  bool* out;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    SHARDRAND_KEEP_LOOP
    for (Index strip = thread.number(); strip < strips.count(); strip += thread.count()) {
      strips.follow(strip, strip + 1,
                    [&](std::int64_t address, std::int64_t step, const auto& keep, int begin,
                        int end) { store_some(out, address, step, keep, begin, end); });
    }
  }
};

template <class Op>
struct TensorOpKernel {
  static constexpr Index batch = BoundTensorOp<Op>::batch_on_device;

  BoundTensorOp<Op> op;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    SHARDRAND_KEEP_LOOP
    for (Index first = batch * thread.number(); first < op.size();
         first += batch * thread.count()) {
      if (op.apply(first, minimum(first + batch, op.size()))) continue;
#ifdef __CUDA_ARCH__
      __trap();
#else
      __builtin_trap();
#endif
    }
  }
};

// A sampler that rejects keeps an engine and its own constants in registers.
template <class Op>
inline constexpr unsigned thread_blocks_per_multiprocessor<TensorOpKernel<Op>> =
    Op::Function::takes_engine ? 1 : 3;

struct AdvanceKernel {
  std::uint64_t* offset;
  std::uint64_t increment;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    if (thread.member == 0) *offset += increment;
  }
};

}  // namespace shardrand::detail::gpu
