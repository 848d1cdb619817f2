#pragma once

#include <cstdint>

#include "shardrand/detail/index/chunks.hpp"
#include "shardrand/detail/index/memory_order.hpp"
#include "shardrand/detail/torch/checks.hpp"
#include "shardrand/detail/torch/op.hpp"
#include "shardrand/detail/torch/releases.hpp"

// DTensor runs an op on each rank's local tensor, from an offset that depends on the shard.
namespace shardrand::detail {

/// From the generator's offset to where a rank's op starts, and to where every rank's ends.
struct ShardOffsets {
  Index shard_number;  // replicas share it
  Index start, end;
};

/// Follows the placements that cut a tensor, to find the offsets that DTensor gives the shard.
class ShardNumbering {
 public:
  explicit ShardNumbering(const Shape& global_shape) : shape_(global_shape) {
    for (int dim = 0; dim < shape_.size(); ++dim) {
      cuts_[dim].nominal_size = static_cast<Index>(shape_[dim]);
    }
  }

  /// The arguments are those of `keep_chunks`.
  void cut(int dim, Index factor, Index parts, Index part) {
    // DTensor sizes a dim by its last placement alone, applied to the global length. That
    // overestimates a dim that is sharded twice, and is why such streams overlap.
    Selection alone = Selection::all({shape_[dim]}, {1});
    keep_chunks(alone, 0, factor, parts, 0);
    cuts_[dim] = {cuts_[dim].part * parts + part, cuts_[dim].parts * parts, alone.axes[0].count};
  }

  [[nodiscard]] ShardOffsets offsets() const {
    Index number = 0;
    Index nominal_size = 1;
    for (int dim = 0; dim < shape_.size(); ++dim) {
      number = number * cuts_[dim].parts + cuts_[dim].part;
      nominal_size *= cuts_[dim].nominal_size;
    }
    if (number > 0 && nominal_size > (UINT64_MAX - 3) / number) {
      refuse("shape", "expected DTensor's start offset to stay below 2^64, got ", number, " * ",
             nominal_size);
    }
    return {number, round_up_to_block(number * nominal_size),
            round_up_to_block(static_cast<Index>(numel(shape_)))};
  }

 private:
  struct Cut {
    Index part = 0, parts = 1, nominal_size = 0;
  };

  Shape shape_;
  Cut cuts_[max_dims];
};

inline void require_dtensor_offsets(Torch torch) {
  if (!release_of(torch).has_dtensor_offsets) {
    refuse("torch", "expected 2.10 or later for DTensor seeding, whose rules differed before, got ",
           torch);
  }
}

/// The local tensor has no gaps, and orders its dims as `global_strides` do.
template <class Op>
PlannedOp plan_local(const Op& op, const Shape& local_shape, const Strides& global_strides,
                     const ShardOffsets& offsets, const Profile& profile,
                     const PhiloxState& state) {
  const Strides strides = dense_strides(local_shape, global_strides);
  if (op.tracked == Tracked::no) return plan(op, local_shape, strides, profile, state);
  const PlannedOp local = plan(op, local_shape, strides, profile, state.after(offsets.start));
  return {local.plan, local.strides, offsets.end};
}

}  // namespace shardrand::detail
