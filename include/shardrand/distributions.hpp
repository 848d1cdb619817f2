#pragma once

#include <cstdint>
#include <optional>

#include "shardrand/version.hpp"

// PyTorch's distributions, with its parameter names and defaults. Parameters are checked when
// drawn.
namespace shardrand {

/// `rand` and `uniform_`: [low, high). Floating and complex dtypes.
struct Uniform {
  double low = 0;
  double high = 1;
};

/// `randn` and `normal_`. Floating and complex dtypes.
struct Normal {
  double mean = 0;
  double std = 1;
};

/// `log_normal_`. The parameters are those of the logarithm. Floating dtypes.
struct LogNormal {
  double mean = 1;
  double std = 2;
};

/// `exponential_`. Floating dtypes.
struct Exponential {
  double lambd = 1;
};

/// `cauchy_`. Floating dtypes.
struct Cauchy {
  double median = 0;
  double sigma = 1;
};

/// `geometric_`: trials up to and including the first success. Floating and integer dtypes.
struct Geometric {
  double p;
};

/// `bernoulli_` with one probability. Floating, integer and bool dtypes.
struct Bernoulli {
  double p = 0.5;
};

/// `torch.bernoulli(p)`, whose `fill` takes the probabilities as an input. Elements are numbered in
/// row-major order. Floating, integer and bool dtypes.
struct TensorBernoulli {};

/// `torch.poisson`, whose `fill` takes the rates. Floating dtypes, like the next three.
struct Poisson {};

/// `torch._standard_gamma`, whose `fill` takes the concentrations.
struct StandardGamma {};

/// `torch.binomial`, whose `fill` takes the counts and the probabilities. An element depends on the
/// inputs of up to 7 before it, so a slice or shard must hold whole groups of 1024 elements.
struct Binomial {};

/// What `rrelu` multiplies by in training. Its `fill` takes the input, and writes a random slope
/// where that is 0 or less, and 1 elsewhere.
struct RReluNoise {
  double lower = 1.0 / 8;
  double upper = 1.0 / 3;
};

/// `randint` and `random_(low, high)`: integers in [low, high). With `std::nullopt` for `high`, up
/// to and including the largest that the dtype counts to. Floating, integer and bool dtypes.
struct RandInt {
  // Both, because a lone number would be `high` in PyTorch.
  constexpr RandInt(std::int64_t from, std::optional<std::int64_t> to) : low(from), high(to) {}

  std::int64_t low;
  std::optional<std::int64_t> high;
};

/// Bare `random_()`: integers from 0 to the largest that the dtype counts to.
struct Random {};

/// `torch.func._random.bits`: every bit of an integer dtype. Only a key draws it.
struct Bits {};

/// The mask of `native_dropout`, true where an element is kept. Draw it with the dtype, shape and
/// strides of dropout's input; the result is bool.
struct DropoutMask {
  double p = 0.5;
  /// The input's address in bytes, or just its low bits: alignment limits the kernel's vector
  /// width, which changes the mask.
  std::uint64_t input_address = 0;
};

/// The fused kernels of `scaled_dot_product_attention`. The math kernel's mask is a DropoutMask.
enum class AttentionKernel : std::uint8_t {
  flash,      ///< FlashAttention-2.
  efficient,  ///< Memory-efficient attention.
  cudnn,      ///< Refused: its mask is not known.
};

/// The dropout mask of an attention kernel on an NVIDIA GPU, true where a weight is kept. Draw it
/// with the shape (batch, query heads, queries, keys). The result is bool, and depends on no dtype,
/// strides or GPU size.
struct AttentionMask {
  // No default, since the kernel that ran is for the caller to find out.
  constexpr AttentionMask(double dropped, AttentionKernel its_kernel)
      : p(dropped), kernel(its_kernel) {}

  double p;
  AttentionKernel kernel;
};

}  // namespace shardrand
