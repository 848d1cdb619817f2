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

/// PyTorch merges dims, and halves the outermost one until the parts fit. So we work from the
/// innermost axis outward. The axes that fit a section whole make up a row, the first that does not
/// counts the rows, and those outside it count the subtensors.
inline Split find_split(const Shape& shape, const Strides& strides, DType dtype) {
  const unsigned parts = parts_of(dtype);
  Index span = size_of(dtype);  // in bytes, as are `row_span` and `stride`
  for (int dim = 0; dim < shape.size(); ++dim) {
    span += static_cast<Index>((shape[dim] - 1) * strides[dim]) * size_of(dtype);
  }
  if (span <= section_limit) return Split::none(static_cast<Index>(numel(shape)) * parts);

  const IndexLayout merged(Selection::all(shape, dense_strides(shape, strides), parts), strides,
                           parts);
  Index row_size = 1;
  Index row_span = 1;
  Index rows = 1;
  Index stride = 1;
  const auto max_rows = [&] {
    return minimum((section_limit - row_span) / stride + 1, section_limit / row_size);
  };
  for (int axis = merged.last(); axis >= 0 && rows <= max_rows(); --axis) {
    row_span += (rows - 1) * stride;
    row_size *= rows;
    rows = merged.axes().axes[axis].count;
    stride = static_cast<Index>(merged.step(axis)) * size_of(facts(dtype).part);
  }
  if (rows <= max_rows()) return Split::none(rows * row_size);
  if (!AliasSearch(shape, strides).nested()) {
    refuse("strides", "expected dims that do not interleave in a tensor of over 2 GiB, got ",
           strides);
  }
  return {rows, row_size, max_rows()};
}

inline LaunchSize launch_size_of(const Gpu& gpu, unsigned counted_places = 4) {
  return {static_cast<std::uint32_t>(gpu.wave()), counted_places, true};
}

/// This serves a stream that no GPU's size bears on. It only cuts the work into iterations.
inline constexpr LaunchSize any_launch_size{1 << 20, 4};

inline PlannedOp plan(const DistributionOp& op, const Shape& shape, const Strides& strides,
                      const Profile& profile, const PhiloxState& state) {
  const DType dtype = op.sampler.dtype();
  require_drawable(dtype, shape, strides);
  const unsigned places = op.sampler.places();
  const AnyMapping mapping =
      places == 4 ? AnyMapping::of<PlanarMapping<4>>() : AnyMapping::of<PlanarMapping<2>>();
  const LaunchSize launch_size =
      launch_size_of(profile.gpu, release_of(profile.torch).counts_true_places ? places : 4);
  const Index size = static_cast<Index>(numel(shape)) * parts_of(dtype);
  const Split split = size == 0 ? Split::none(0) : find_split(shape, strides, dtype);

  // PyTorch has reserved for the whole tensor by the time it finds that it must split. It leaves
  // those words unused, and each section reserves again.
  const bool splits = split.rows > 1;
  const Index unused = splits ? launch_size.words(size) : 0;
  const Index subtensor_words =
      splits ? split.words(launch_size, split.rows) : launch_size.words(size);
  const Index reserved = splits ? size / split.subtensor_size() * subtensor_words : subtensor_words;
  advanced(state.offset, unused + reserved);
  return {{op.sampler,
           {state.after(unused), mapping, launch_size, split, subtensor_words},
           shape,
           dense_strides(shape, strides),
           reserved},
          strides,
          unused + reserved};
}

}  // namespace shardrand::detail
