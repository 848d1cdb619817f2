#pragma once

#include <cstdint>

#include "shardrand/detail/torch/planning.hpp"
#include "shardrand/distributions.hpp"

// The dropout inside the fused attention kernels.
namespace shardrand::detail {

struct AttentionOp {
  static constexpr Tracked tracked = Tracked::no;

  AnySampler sampler;
  AttentionKernel kernel;
  bool reserves;  // it does not when nothing is dropped
};

template <>
inline constexpr const char* name_of<AttentionMask> = "AttentionMask";

/// It keeps the bytes up to a threshold, so its rate is a multiple of 1/256.
inline scalar::WordRangeSampler kept_by_flash(float p) {
  const auto threshold = static_cast<std::uint32_t>(255.0 * (1 - p));
  return {{}, 0, threshold << 24};
}

/// It keeps the uniforms above p. They rise with their words, so we bisect for the first.
inline scalar::WordRangeSampler kept_by_efficient(float p) {
  std::uint32_t span = 0;
  for (std::uint32_t bit = 1U << 31; bit != 0; bit >>= 1) {
    const std::uint32_t first = ~(span | bit);
    if (scalar::unit_uniform<float>(Vendor::nvidia, &first) > p) span |= bit;
  }
  return {{}, ~span, span};
}

inline AttentionOp rule(const AttentionMask& mask, DType dtype, const Profile& profile) {
  if (dtype != DType::boolean) require_dtype("attention", dtype, Accepts::floating);
  const auto p = static_cast<float>(mask.p);
  if (!(mask.p >= 0 && p < 1))
    refuse("p", "expected a probability from 0 to below 1, got ", mask.p);
  if (profile.gpu.vendor() != Vendor::nvidia) {
    refuse("gpu", "expected one of NVIDIA's, since AMD's attention masks are not known, got ",
           profile.gpu);
  }
  const bool is_flash = mask.kernel == AttentionKernel::flash;
  if (!is_flash && mask.kernel != AttentionKernel::efficient) {
    refuse("kernel", "expected flash or efficient, got cudnn: cuDNN's mask is not known");
  }
  return {{is_flash ? kept_by_flash(p) : kept_by_efficient(p), DType::boolean},
          mask.kernel,
          mask.p > 0};
}

/// Indices count the scores as if each head were padded to whole tiles.
inline Plan plan_flash(const AnySampler& sampler, const Shape& shape, const PhiloxState& state) {
  constexpr Index words_per_head = 32;
  constexpr std::int64_t longest = 1 << 27;  // keeps an iteration's size within 32 bits
  if (shape[2] > longest || shape[3] > longest) {
    refuse("shape", "expected at most ", longest, " queries and keys, got ", shape);
  }
  const auto padded = [&](int dim, Index tile) {
    return ceil_div(static_cast<Index>(shape[dim]), tile) * tile;
  };
  const Index rows = padded(2, FlashMapping::rows);
  const Index columns = padded(3, FlashMapping::columns);
  const Strides strides = contiguous_strides({shape[0], shape[1], rows, columns});
  const Sections heads{state,
                       AnyMapping::of<FlashMapping>(),
                       {low_half(columns), 4},
                       Split::none(rows * columns),
                       words_per_head};
  const auto count = static_cast<Index>(numel(shape) == 0 ? 0 : shape[0] * shape[1]);
  return {sampler, heads, shape, strides, count * words_per_head};
}

inline Plan plan_efficient(const AnySampler& sampler, const Shape& shape,
                           const PhiloxState& state) {
  const auto size = static_cast<Index>(numel(shape));
  return {sampler,
          {state, AnyMapping::of<ConsecutiveMapping>(), any_launch_size, Split::none(size)},
          shape,
          contiguous_strides(shape),
          round_up_to_block(size)};
}

inline PlannedOp plan(const AttentionOp& op, const Shape& shape, const Strides& strides,
                      const Profile& profile, const PhiloxState& state) {
  if (shape.size() != 4) {
    refuse("shape", "expected (batch, heads, queries, keys) for attention, got ", shape);
  }
  require_drawable(DType::boolean, shape, strides);
  if (op.kernel == AttentionKernel::efficient && op.reserves && numel(shape) > 1LL << 32 &&
      !release_of(profile.torch).counts_scores_in_64_bits) {
    refuse("shape", "expected at most 2^32 scores for efficient attention in PyTorch ",
           profile.torch, ", whose offsets wrap beyond that in a way that is not reproduced, got ",
           shape);
  }
  const Plan whole =
      (op.kernel == AttentionKernel::flash ? plan_flash : plan_efficient)(op.sampler, shape, state);
  advanced(state.offset, whole.reserved_words());
  return {whole, dense_strides(shape, strides), op.reserves ? whole.reserved_words() : 0};
}

}  // namespace shardrand::detail
