#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/fill/cursor.hpp"
#include "cpu/simd/kernels.hpp"
#include "shardrand/detail/plan/plan.hpp"

namespace shardrand::detail {

/// How a layout's indices lie, which decides how they are best computed.
enum class Density : std::uint8_t {
  long_runs,  ///< Compute each run, straight into the view.
  dense,      ///< Short runs with short gaps: compute the gaps too, and pick.
  sparse,     ///< Short runs, far apart: list the blocks that they need.
};

/// `Job::scatter` transposes as many columns as this by itself, such as the channels of an image.
inline constexpr Index most_split_columns = 4;

Density density_of(const IndexLayout& layout);

/// What the threads of one fill share.
struct Job {
  Job(const Plan& its_plan, const IndexLayout& its_layout, void* memory)
      : plan(its_plan),
        layout(its_layout),
        density(density_of(layout)),
        kernels(select_kernels(plan.sampler())),
        element_size(size_of(facts(plan.sampler().dtype()).part)),
        out(static_cast<std::byte*>(memory)) {}

  const Plan& plan;
  const IndexLayout& layout;
  Density density;
  Kernels kernels;
  std::size_t element_size;  // of a real number
  std::byte* out;
  std::int64_t first_address = 0;  // the one at `out`

  [[nodiscard]] std::byte* pointer_at(std::int64_t address) const {
    return out + (address - first_address) * static_cast<std::int64_t>(element_size);
  }

  /// The end of the indices from the cursor on that are worth computing together, up to `limit`.
  [[nodiscard]] Index end_of_batch(const Cursor& cursor, Index limit) const {
    if (density != Density::dense) return minimum(cursor.index() + cursor.run(), limit);
    const Cursor::Rows rows = cursor.rows();
    return minimum(cursor.index() + (rows.count - 1) * rows.pitch + cursor.run(), limit);
  }

  /// Writes what the layout owns of `elements`, which hold the indices from `first` up to `end`,
  /// and moves the cursor past them.
  void scatter(Cursor& cursor, const std::byte* elements, Index first, Index end) const;
};

}  // namespace shardrand::detail
