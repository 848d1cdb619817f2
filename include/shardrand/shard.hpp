#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "shardrand/detail/integer.hpp"
#include "shardrand/detail/selection.hpp"
#include "shardrand/shape.hpp"

namespace shardrand {

/// The shape of a DeviceMesh. Ranks are numbered in row-major order.
class Mesh {
 public:
  static constexpr std::int64_t max_ranks = 1 << 20;

  Mesh(std::initializer_list<detail::AnyInteger> sizes) : Mesh(Shape(sizes)) {}
  explicit Mesh(const Shape& shape) : shape_(shape) {
    if (shape.size() == 0) detail::refuse("mesh", "expected at least one dim, got ()");
    for (const std::int64_t size : shape) {
      if (size < 1) detail::refuse("mesh", "expected sizes of 1 or more, got ", shape);
      if (size > max_ranks / ranks_) {
        detail::refuse("mesh", "expected at most ", max_ranks, " ranks, got ", shape);
      }
      ranks_ *= size;
    }
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t ranks() const { return ranks_; }

  [[nodiscard]] Dims coordinate(std::int64_t rank) const {
    if (rank < 0 || rank >= ranks_) {
      detail::refuse("rank", "expected 0 to ", ranks_ - 1, " on mesh ", shape_, ", got ", rank);
    }
    Dims coordinate = shape_;
    for (int dim = shape_.size() - 1; dim >= 0; --dim) {
      coordinate[dim] = rank % shape_[dim];
      rank /= shape_[dim];
    }
    return coordinate;
  }

 private:
  Shape shape_;
  std::int64_t ranks_ = 1;
};

/// What one mesh dim does to a tensor. Make one with the four functions below.
struct Placement {
  enum class Kind : std::uint8_t { replicate, partial, shard, strided_shard };

  Kind kind = Kind::replicate;
  int dim = 0;  ///< Negative dims count from the end.
  std::int64_t split_factor = 1;

  friend constexpr bool operator==(const Placement& a, const Placement& b) {
    return a.kind == b.kind && a.dim == b.dim && a.split_factor == b.split_factor;
  }
  friend constexpr bool operator!=(const Placement& a, const Placement& b) { return !(a == b); }
};

constexpr Placement replicate() { return {}; }
constexpr Placement partial() { return {Placement::Kind::partial}; }
constexpr Placement shard(int dim) { return {Placement::Kind::shard, dim}; }
constexpr Placement strided_shard(int dim, std::int64_t split_factor) {
  return {Placement::Kind::strided_shard, dim, split_factor};
}

/// "R", "P", "S0" or "SS0:2".
inline std::string to_string(const Placement& placement) {
  const std::string dim = std::to_string(placement.dim);
  switch (placement.kind) {
    case Placement::Kind::replicate: return "R";
    case Placement::Kind::partial: return "P";
    case Placement::Kind::shard: return "S" + dim;
    case Placement::Kind::strided_shard: break;
  }
  return "SS" + dim + ":" + std::to_string(placement.split_factor);
}

/// Which values a rank's shard gets. docs/sharding.md helps to choose.
enum class Seeding : std::uint8_t {
  dtensor,        ///< What DTensor gives: they change with the layout, and streams can collide.
  single_device,  ///< The rank's part of the tensor that one GPU would draw.
};

class Shard;

namespace detail {

struct Chunk {
  Index start, count;
};

/// `torch.chunk`, padded with empty chunks.
inline Chunk chunk(Index length, Index parts, Index part) {
  const Index full = ceil_div(length, parts);
  const Index start = lesser(part * full, length);
  return {start, lesser(full, length - start)};
}

/// Cuts `dim` into `factor` pieces, and keeps chunk `part` of each.
inline void keep_chunks(Selection& selection, int dim, Index factor, Index parts, Index part) {
  const Index length = selection.axes[dim].count;
  if (length == 0) return;
  const Index piece = ceil_div(length, factor);
  const Chunk of_full = chunk(piece, parts, part);
  const Chunk of_last = chunk(length % piece, parts, part);
  const Index toothed = length / piece * of_full.count;
  const Index tail = length - length % piece + of_last.start;
  if (toothed == 0) {
    selection.narrow(dim, tail, of_last.count);
  } else {
    selection.narrow({of_full.start, of_full.count, piece, toothed, tail, dim},
                     toothed + of_last.count);
  }
}

struct ShardAccess;

}  // namespace detail

/// One rank's part of a DTensor, and the offsets that DTensor gives it.
class Shard {
 public:
  Shard(const Shape& global_shape, const Mesh& mesh, const std::vector<Placement>& placements,
        std::int64_t rank)
      : global_shape_(global_shape),
        end_increment_(detail::round_up_to_block(static_cast<Index>(numel(global_shape)))) {
    if (placements.size() != static_cast<std::size_t>(mesh.shape().size())) {
      detail::refuse("placements", "expected one for each dim of mesh ", mesh.shape(), ", got ",
                     placements.size());
    }
    const Dims coordinate = mesh.coordinate(rank);
    selection_.select_all(global_shape, global_shape);
    Numbering numbering[max_dims];
    for (int dim = 0; dim < global_shape.size(); ++dim) {
      numbering[dim].nominal_size = static_cast<Index>(global_shape[dim]);
    }
    for (int axis = 0; axis < coordinate.size(); ++axis) {
      place(placements[static_cast<std::size_t>(axis)], static_cast<Index>(mesh.shape()[axis]),
            static_cast<Index>(coordinate[axis]), numbering);
    }
    local_shape_ = selection_.shape(global_shape);
    number_shard(numbering);
  }

  [[nodiscard]] const Shape& global_shape() const { return global_shape_; }
  [[nodiscard]] const Shape& local_shape() const { return local_shape_; }

  /// Where the local position `position` of `dim` lies in the whole tensor.
  [[nodiscard]] std::int64_t global_index(int dim, std::int64_t position) const {
    if (dim < 0 || dim >= local_shape_.size() || position < 0 || position >= local_shape_[dim]) {
      detail::refuse("index", "expected a dim and position within ", local_shape_, ", got ", dim,
                     " and ", position);
    }
    return static_cast<std::int64_t>(selection_.coordinate(dim, static_cast<Index>(position)));
  }

  /// The first global index along each dim. As in PyTorch, an emptied dim gives its global size.
  [[nodiscard]] Dims global_offset() const {
    Dims offset = global_shape_;
    for (int dim = 0; dim < offset.size(); ++dim) {
      if (local_shape_[dim] > 0) offset[dim] = global_index(dim, 0);
    }
    return offset;
  }

  /// The local kernel runs this far past the generator's offset.
  [[nodiscard]] std::uint64_t start_increment() const { return start_increment_; }
  /// The op moves every rank's generator by this much.
  [[nodiscard]] std::uint64_t end_increment() const { return end_increment_; }

 private:
  using Index = detail::Index;
  friend struct detail::ShardAccess;

  struct Numbering {
    Index part = 0, parts = 1, nominal_size = 0;
  };

  void place(const Placement& placement, Index parts, Index part, Numbering* numbering) {
    const bool strided = placement.kind == Placement::Kind::strided_shard;
    if (!strided && placement.kind != Placement::Kind::shard) return;
    const int dims = global_shape_.size();
    if (placement.dim < -dims || placement.dim >= dims) {
      detail::refuse("placements", "expected a dim of shape ", global_shape_, ", got ", placement);
    }
    if (strided && placement.split_factor < 1) {
      detail::refuse("placements", "expected a split factor of 1 or more, got ", placement);
    }
    const int dim = placement.dim + (placement.dim < 0 ? dims : 0);
    const auto factor = static_cast<Index>(strided ? placement.split_factor : 1);
    detail::keep_chunks(selection_, dim, factor, parts, part);

    // DTensor sizes a dim by its last placement alone, applied to the global length. That
    // overestimates a dim that is sharded twice, and is why such streams collide.
    detail::Selection alone;
    alone.axes[0] = {static_cast<Index>(global_shape_[dim]), 0, 0};
    detail::keep_chunks(alone, 0, factor, parts, 0);
    numbering[dim] = {numbering[dim].part * parts + part, numbering[dim].parts * parts,
                      alone.axes[0].count};
  }

  void number_shard(const Numbering* numbering) {
    Index nominal_size = 1;
    for (int dim = 0; dim < global_shape_.size(); ++dim) {
      number_ = number_ * numbering[dim].parts + numbering[dim].part;
      nominal_size *= numbering[dim].nominal_size;
    }
    if (number_ > 0 && nominal_size > (UINT64_MAX - 3) / number_) {
      detail::refuse("shape", "expected DTensor's start offset to stay below 2^64, got ", number_,
                     " * ", nominal_size);
    }
    start_increment_ = detail::round_up_to_block(number_ * nominal_size);
  }

  Shape global_shape_;
  Shape local_shape_;
  detail::Selection selection_{};
  Index number_ = 0;
  Index start_increment_ = 0;
  Index end_increment_;
};

struct detail::ShardAccess {
  static const Selection& selection(const Shard& shard) { return shard.selection_; }
  /// DTensor's number for the shard. Replicas share it.
  static Index number(const Shard& shard) { return shard.number_; }
};

}  // namespace shardrand
