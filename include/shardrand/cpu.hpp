#pragma once

#include <cstdint>
#include <vector>

#include "shardrand/detail/torch/multinomial.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/generator.hpp"
#include "shardrand/keys.hpp"
#include "shardrand/state.hpp"
#include "shardrand/view.hpp"

// The CPU back end. Link `shardrand::cpu`.
namespace shardrand {

/// Threads live only as long as one fill, so fills may run concurrently, and after `fork()`.
struct Cpu {
  int threads = 0;  ///< At most this many; 0 for one per available core. Never changes a value.
};

/// Writes the draw's elements to a view of the same dtype and shape, with any strides.
void fill(const Cpu& cpu, const Draw& draw, const View& out);

/// Fills each view from its draw, sharing the threads among small ones. The result is that of one
/// call for each, in order, but a pair that is refused stops all of them.
void fill(const Cpu& cpu, const std::vector<Draw>& draws, const std::vector<View>& views);

/// Adds `increment`, a multiple of 4, to an offset tensor in host memory.
void advance(const Cpu& cpu, const StateTensors& state, std::uint64_t increment);

/// `torch.randperm` of the length of a 1-D view. It sorts, so it is not a Draw: it cannot be sliced
/// or sharded, and takes about 16 bytes of memory per element.
void randperm(const Cpu& cpu, Generator& generator, const View& out);

/// `out.bernoulli_(p)`: each element is 1 with its own probability. `p` is floating, and broadcasts
/// to the shape of `out`. The strides of both bear on the values, as they do in PyTorch. `p` may
/// be `out` itself, but may not overlap it otherwise.
void bernoulli(const Cpu& cpu, Generator& generator, const ConstView& p, const View& out);

/// `torch.multinomial` of one row of weights, or of a matrix of rows. `out` is int64, and the
/// length of its rows is the number of samples. Several samples with replacement are refused.
void multinomial(const Cpu& cpu, Generator& generator, const ConstView& weights, const View& out,
                 bool replacement = false);

/// From a draw of `Exponential{}` that has the weights' dtype and shape, such as one rank's rows of
/// what a generator's `multinomial` would draw.
void multinomial(const Cpu& cpu, const Draw& noise, const ConstView& weights, const View& out);

/// Each row gets what a call of its own would, from its own generator. Rows may share one.
void multinomial(const Cpu& cpu, const std::vector<Generator*>& generators,
                 const ConstView& weights, const View& out);

/// From one key for each row, whose samples then depend on no other row. The batch has the shape of
/// the weights without their last dim. PyTorch has no such op.
void multinomial(const Cpu& cpu, const KeyBatch& keys, const ConstView& weights, const View& out);

}  // namespace shardrand
