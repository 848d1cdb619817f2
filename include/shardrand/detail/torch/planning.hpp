#pragma once

#include <cstdint>

#include "shardrand/detail/index/memory_order.hpp"
#include "shardrand/detail/index/writable.hpp"
#include "shardrand/detail/torch/checks.hpp"
#include "shardrand/detail/torch/op.hpp"
#include "shardrand/detail/torch/releases.hpp"

// How PyTorch runs a distribution over a tensor: in memory order, and in several sections if the
// tensor is too large for its kernel's 32-bit arithmetic.
namespace shardrand::detail {

/// A section has at most this many elements, and their addresses span at most this many bytes.
inline constexpr Index section_limit = INT32_MAX;

/// PyTorch halves the outermost dim until the parts fit. So we work from the innermost dim outward,
/// merging dims that follow on without a gap. The dims that fit a section whole make up a row, the
/// first that does not counts the rows, and those outside it count the slabs.
inline Split find_split(const Shape& shape, const Strides& strides, DType dtype) {
  const MemoryOrder order(strides);
  Index row_size = 1;
  Index row_span = 1;  // in bytes, as is `stride`
  Index rows = parts_of(dtype);
  Index stride = size_of(facts(dtype).part);
  const auto max_rows = [&] {
    return lesser((section_limit - row_span) / stride + 1, section_limit / row_size);
  };
  for (int depth = order.size() - 1; depth >= 0; --depth) {
    const auto size = static_cast<Index>(shape[order[depth]]);
    if (size == 1) continue;
    const Index outer_stride = static_cast<Index>(strides[order[depth]]) * size_of(dtype);
    if (outer_stride == rows * stride) {
      rows *= size;
      continue;
    }
    if (rows > max_rows()) break;
    row_span += (rows - 1) * stride;
    row_size *= rows;
    rows = size;
    stride = outer_stride;
  }
  if (rows <= max_rows()) return Split::none(rows * row_size);
  if (!AliasSearch(shape, strides).nested()) {
    refuse("strides", "expected dims that do not interleave in a tensor of over 2 GiB, got ",
           strides);
  }
  return {rows, row_size, max_rows()};
}

inline Sizing sizing_of(const Gpu& gpu, unsigned counted_places = 4) {
  return {static_cast<std::uint32_t>(gpu.wave()), counted_places, true};
}

/// For a stream that no GPU's size bears on. It only cuts the work into sweeps.
inline constexpr Sizing any_sizing{1 << 20, 4};

inline PlannedOp plan(const DistributionOp& op, const Shape& shape, const Strides& strides,
                      const Profile& profile, const Origin& origin) {
  const DType dtype = op.sampler.dtype();
  require_drawable(dtype, shape, strides);
  const unsigned places = op.sampler.places();
  const AnyMapping mapping =
      places == 4 ? AnyMapping::of<PlanarMapping<4>>() : AnyMapping::of<PlanarMapping<2>>();
  const Sizing sizing =
      sizing_of(profile.gpu, release_of(profile.torch).counts_true_places ? places : 4);
  const Index size = static_cast<Index>(numel(shape)) * parts_of(dtype);
  const Split split = size == 0 ? Split::none(0) : find_split(shape, strides, dtype);

  // PyTorch has reserved for the whole tensor by the time it finds that it must split. It leaves
  // those words unused, and each section reserves again.
  const bool splits = split.rows > 1;
  const Index unused = splits ? sizing.words(size) : 0;
  const Index slab_words = splits ? split.words(sizing, split.rows) : sizing.words(size);
  const Index reach = splits ? size / split.slab_size() * slab_words : slab_words;
  advanced(origin.offset, unused + reach);
  return {{op.sampler,
           {origin.after(unused), mapping, sizing, split, slab_words},
           shape,
           dense_strides(shape, strides),
           reach},
          strides,
          unused + reach};
}

}  // namespace shardrand::detail
