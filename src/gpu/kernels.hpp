#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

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

/// A tensor that takes the chains of a task for another, which is about as large. A task is ten
/// times this size, so a launch holds ten times as many of these.
class Repeat {
 public:
  /// Nothing if the differences do not fit.
  static std::optional<Repeat> of(const Chains& task, const Chains& own, void* data) {
    const Index offset = own.state.offset - task.state.offset + middle_offset;
    const Index fewer_columns = task.columns - own.columns;
    if (offset >= 2 * middle_offset || fewer_columns >> 20 != 0) return std::nullopt;
    return Repeat{data, offset << 24 | fewer_columns << 4 | own.lead};
  }

  template <class Sink>
  SHARDRAND_HOST_DEVICE void apply(Chains& chains, Sink& sink) const {
    sink.data = static_cast<decltype(sink.data)>(data_);
    chains.state.offset += (differences_ >> 24) - middle_offset;
    chains.columns -= low_half(differences_) >> 4 & 0xFFFFF;
    chains.lead = differences_ & 0xF;
  }

  Repeat() = default;

 private:
  static constexpr Index middle_offset = Index{1} << 39;

  Repeat(void* data, Index differences) : data_(data), differences_(differences) {}

  void* data_;
  Index differences_;
};

/// Follows the chains of several rectangles, which may belong to different tensors.
template <class Sampler, class Mapping, class Sink>
struct ChainKernel {
  static_assert(Sink::width <= 16, "a repeat has four bits for its lead");
  static constexpr unsigned planes = Mapping::planes;

  struct Task {
    Chains chains;
    Sink sink;
    Sampler sampler;
    Segments segments;
    std::uint16_t thread_blocks;  // for itself, and as many for each repeat
    std::uint16_t repeats = 0;
  };

  // Tasks fill the room from its start, and their repeats from its end.
  union {
    Task tasks[most_argument_bytes / sizeof(Task)];
    Repeat repeats[most_argument_bytes / sizeof(Repeat)];
  };

  ChainKernel() : repeats{} {}

  SHARDRAND_HOST_DEVICE static constexpr std::uint32_t place_of_repeat(std::uint32_t number) {
    return most_argument_bytes / sizeof(Repeat) - 1 - number;
  }

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    std::uint32_t number = 0;
    std::uint32_t repeat = 0;
    std::uint32_t thread_block = thread.thread_block;
    SHARDRAND_KEEP_LOOP
    while (thread_block >= tasks[number].thread_blocks * (tasks[number].repeats + 1U)) {
      thread_block -= tasks[number].thread_blocks * (tasks[number].repeats + 1U);
      repeat += tasks[number++].repeats;
    }
    const Task& task = tasks[number];
    Chains chains = task.chains;
    Sink sink = task.sink;
    if (thread_block >= task.thread_blocks) {
      repeats[place_of_repeat(repeat + thread_block / task.thread_blocks - 1)].apply(chains, sink);
      thread_block %= task.thread_blocks;
    }
    ChainLoop<Sampler, Mapping, Sink>(task.sampler, chains, sink)
        .follow(task.segments, thread_block * thread_block_size + thread.member,
                task.thread_blocks * thread_block_size);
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

SHARDRAND_HOST_DEVICE inline void abort_kernel() {
#ifdef __CUDA_ARCH__
  __trap();
#else
  __builtin_trap();
#endif
}

template <class Op>
struct TensorOpKernel {
  static constexpr Index batch = BoundTensorOp<Op>::batch_on_device;

  BoundTensorOp<Op> op;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    SHARDRAND_KEEP_LOOP
    for (Index first = batch * thread.number(); first < op.size();
         first += batch * thread.count()) {
      if (!op.apply(first, minimum(first + batch, op.size()))) abort_kernel();
    }
  }
};

// A sampler that rejects keeps an engine and its own constants in registers.
template <class Op>
inline constexpr unsigned thread_blocks_per_multiprocessor<TensorOpKernel<Op>> =
    Op::Function::takes_engine ? 1 : 3;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000
// On Blackwell, these kernels would spill registers under their usual bounds.
template <class Strips>
inline constexpr unsigned launch_bound<StripKernel<Strips>> = 2;
template <class Op>
inline constexpr unsigned launch_bound<TensorOpKernel<Op>> = Op::Function::takes_engine ? 1 : 2;
template <int Words, class Mapping>
inline constexpr unsigned
    launch_bound<ChainKernel<scalar::IntegerSampler<Words>, Mapping, AnyStore>> = 0;
template <class Mapping, class Sink>
inline constexpr unsigned
    launch_bound<ChainKernel<scalar::LogNormalSampler<double>, Mapping, Sink>> = 1;
#endif

struct AdvanceKernel {
  std::uint64_t* offset;
  std::uint64_t increment;

  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    if (thread.member == 0) *offset += increment;
  }
};

}  // namespace shardrand::detail::gpu
