#pragma once

#include <cstdint>
#include <vector>

#include "shardrand/detail/plan/multinomial.hpp"
#include "shardrand/detail/plan/plan.hpp"
#include "shardrand/state.hpp"

struct CUstream_st;   // what a cudaStream_t points to
struct ihipStream_t;  // likewise for a hipStream_t

// All that the libraries `shardrand::cuda` and `shardrand::hip` define.
namespace shardrand {

/// Calls enqueue work for the calling thread's current device. They never allocate GPU memory,
/// and never wait.
struct Cuda {
  CUstream_st* stream = nullptr;
  /// Lets a graph capture a draw whose generator has no state tensors, although each replay then
  /// writes the same values. Keyed draws are meant to repeat, and are always allowed.
  bool allow_repeats = false;
};

struct Hip {
  ihipStream_t* stream = nullptr;
  bool allow_repeats = false;
};

/// The current device, for the values that PyTorch would draw on it.
[[nodiscard]] Gpu current_gpu(const Cuda& cuda);
[[nodiscard]] Gpu current_gpu(const Hip& hip);

/// Adds `increment`, a multiple of 4, to an offset tensor, in stream order. The sum may wrap.
void advance(const Cuda& cuda, const StateTensors& state, std::uint64_t increment);
void advance(const Hip& hip, const StateTensors& state, std::uint64_t increment);

namespace detail {

void run(const Cuda& cuda, const Plan& plan, const Inputs& inputs, const View& out);
void run(const Hip& hip, const Plan& plan, const Inputs& inputs, const View& out);
void run(const Cuda& cuda, const std::vector<const Plan*>& plans, const std::vector<View>& views);
void run(const Hip& hip, const std::vector<const Plan*>& plans, const std::vector<View>& views);
void run(const Cuda& cuda, const Multinomial& op, const View& out);
void run(const Hip& hip, const Multinomial& op, const View& out);

}  // namespace detail
}  // namespace shardrand
