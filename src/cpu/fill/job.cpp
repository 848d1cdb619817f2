#include "cpu/fill/job.hpp"

#include <cstring>

namespace shardrand::detail {
namespace {

/// Runs of this many elements and more are worth a call to memcpy.
constexpr Index long_run = 16;
constexpr Index widest_dense_pitch = 128;

/// Steps are in elements.
void copy_with_steps(std::byte* to, std::int64_t to_step, const std::byte* from, Index from_step,
                     Index count, std::size_t size) {
  if (to_step == 1 && from_step == 1 && count >= long_run) {
    std::memcpy(to, from, count * size);
    return;
  }
  visit_size(size, [=](auto tag) {
    constexpr std::size_t bytes = sizeof(typename decltype(tag)::Type);
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i) {
      std::memcpy(to + static_cast<std::int64_t>(i * bytes) * to_step, from + i * bytes * from_step,
                  bytes);
    }
  });
}

}  // namespace

Density density_of(const IndexLayout& layout) {
  const Selection& axes = layout.axes();
  if (axes.axis_count == 1 && axes.strided_count == 0) return Density::long_runs;
  Cursor cursor;
  cursor.seek(layout, 0);
  if (cursor.rows().count == 1 && cursor.run() < layout.size()) {
    cursor.skip(cursor.run());  // a slice may have cut the first run short
  }
  const Index run = cursor.run();
  const Cursor::Rows rows = cursor.rows();
  // A run costs a whole batch of blocks, and a listed element about as much as 16 in a row.
  if (rows.count > 1 && rows.pitch <= minimum<Index>(16 * run, widest_dense_pitch))
    return Density::dense;
  return run <= 8 ? Density::sparse : Density::long_runs;
}

void Job::scatter(Cursor& cursor, const std::byte* elements, Index first, Index end) const {
  const std::int64_t step = layout.step(layout.last());
  while (cursor.index() < end) {
    const std::byte* from = elements + (cursor.index() - first) * element_size;
    const Index run = cursor.run();
    const Cursor::Rows rows = density == Density::dense ? cursor.rows(end) : Cursor::Rows{};
    if (rows.count <= 1) {
      const Index count = minimum(run, end - cursor.index());
      copy_with_steps(pointer_at(cursor.address()), step, from, 1, count, element_size);
      cursor.skip(count);
      continue;
    }
    const bool by_rows = run >= long_run;
    const bool packs = !by_rows && rows.pitch <= widest_dense_pitch && (step == 1 || run == 1) &&
                       rows.step == static_cast<std::int64_t>(run);
    const Index picked =
        packs ? kernels.pick(from, rows.pitch, run, rows.count, pointer_at(cursor.address())) : 0;
    from += picked * rows.pitch * element_size;
    for (Index i = 0; i < (by_rows ? rows.count : run); ++i) {
      const std::int64_t distance = static_cast<std::int64_t>(i) * (by_rows ? rows.step : step);
      std::byte* to = pointer_at(cursor.address() + distance) + picked * run * element_size;
      if (by_rows) {
        copy_with_steps(to, step, from + i * rows.pitch * element_size, 1, run, element_size);
      } else {
        copy_with_steps(to, rows.step, from + i * element_size, rows.pitch, rows.count - picked,
                        element_size);
      }
    }
    cursor.skip(rows);
  }
}

}  // namespace shardrand::detail
