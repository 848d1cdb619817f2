#pragma once

#include <cmath>
#include <cstdint>

#include "shardrand/detail/torch/planning.hpp"
#include "shardrand/distributions.hpp"

// Fused dropout has a kernel of its own, whose mask depends on how many elements it reads at once.
namespace shardrand::detail {

struct DropoutOp {
  static constexpr Tracked tracked = Tracked::yes;

  AnySampler sampler;
  DType input;
  unsigned widest;  // vector of inputs that the dtype and address allow
  bool reserves;    // it does not when everything is dropped
};

template <>
inline constexpr const char* name_of<DropoutMask> = "DropoutMask";

inline DropoutOp rule(const DropoutMask& dropout, DType dtype, const Profile& profile) {
  require_dtype("dropout", dtype, Accepts::floating);
  require_probability(dropout.p);
  const Vendor vendor = profile.gpu.vendor();
  const double keep = 1 - dropout.p;
  auto threshold = static_cast<float>(keep);
  // A float uniform is compared with a double there, which rounds the threshold up.
  if (dtype == DType::float64 && threshold < keep) threshold = std::nextafter(threshold, 2.0F);

  const auto size = static_cast<unsigned>(size_of(dtype));
  unsigned width = release_of(profile.torch).dropout_reads_16_bytes ? 16 / size : 4;
  if (vendor == Vendor::amd) width = maximum(width, 4U);
  while (width > 1 && dropout.input_address % (std::uint64_t{width} * size) != 0) width /= 2;
  return {{scalar::BernoulliSampler<float>{{}, vendor, threshold}, DType::boolean},
          dtype,
          width,
          dropout.p != 1};
}

inline AnyMapping dropout_mapping(unsigned width, bool whole_blocks) {
  switch (width) {
    case 8: return AnyMapping::of<PackedMapping<8>>();
    case 4: return AnyMapping::of<PackedMapping<4>>();
    case 2:
      return whole_blocks ? AnyMapping::of<PairedMapping>() : AnyMapping::of<PackedMapping<2>>();
    default: return AnyMapping::of<PlanarMapping<4>>();
  }
}

/// Vectors are read in memory order, and single elements in row-major order. It never splits.
inline PlannedOp plan(const DropoutOp& op, const Shape& shape, const Strides& strides,
                      const Profile& profile, const PhiloxState& state) {
  require_drawable(op.input, shape, strides);
  const auto size = static_cast<Index>(numel(shape));
  unsigned width = is_dense(shape, strides) ? op.widest : 1;
  while (size % width != 0) width /= 2;
  const Strides dense = dense_strides(shape, strides);
  const bool whole_blocks = release_of(profile.torch).dropout_uses_whole_blocks;
  const LaunchSize launch_size = launch_size_of(profile.gpu, whole_blocks ? maximum(width, 4U) : 4);
  const Index words = op.reserves ? launch_size.words(size) * (launch_size.counted_places / 4) : 0;
  advanced(state.offset, words);
  return {{op.sampler,
           {state, dropout_mapping(width, whole_blocks), launch_size, Split::none(size)},
           shape,
           width > 1 ? dense : contiguous_strides(shape),
           words},
          dense,
          words};
}

}  // namespace shardrand::detail
