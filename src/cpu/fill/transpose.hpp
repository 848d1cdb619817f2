#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/kernels.hpp"
#include "shardrand/detail/index/index_layout.hpp"

namespace shardrand::detail {

/// Copies elements that lie in a layout's order to a view whose memory runs along another axis.
/// Written one by one, each would cost a cache line. Small squares use whole lines on both sides.
class Transposer {
 public:
  static constexpr std::size_t spare_bytes = 128;

  Transposer(const IndexLayout& layout, std::size_t element_size, std::byte* out);

  /// False where neighbouring indices lie close enough in the view, or the layout is small.
  [[nodiscard]] bool pays() const { return pays_; }

  /// `elements` are the layout's from number `first` up to `end`. `spare_bytes` follow them.
  void copy(const std::byte* elements, Index first, Index end) const;

 private:
  struct Axis {
    Index count;
    Index pitch;        // in `elements`
    std::int64_t step;  // in the view
  };

  void copy_box(int axis, int outermost, Index count, const std::byte* from, std::byte* to) const;

  Axis axes_[Selection::max_axes] = {};
  int last_ = -1;
  int fastest_ = 0;  // in the view
  std::size_t element_size_;
  std::byte* out_;
  Stores stores_ = Stores::cached;
  bool pays_ = false;
};

}  // namespace shardrand::detail
