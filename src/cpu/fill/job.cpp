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

/// Packs the first `run` bytes of each `pitch`, with one move of a power of two for each. Moves
/// overlap, so it leaves the last few rows undone. Returns how many it did.
template <Index Width = 8>
Index pack_rows(std::byte* to, const std::byte* from, Index pitch, Index run, Index rows) {
  if constexpr (Width < long_run * sizeof(double)) {
    if (run > Width) return pack_rows<2 * Width>(to, from, pitch, run, rows);
  }
  const Index packed = rows - minimum(rows, ceil_div(Width, run));
#pragma GCC unroll 4
  for (Index row = 0; row < packed; ++row) std::memcpy(to + row * run, from + row * pitch, Width);
  return packed;
}

/// Makes each of a few columns consecutive. The compiler vectorises this, as it knows their number.
template <Index Columns = 2>
void split_columns(std::byte* to, std::int64_t column_step, const std::byte* from, Index rows,
                   Index columns, std::size_t size) {
  if constexpr (Columns < most_split_columns) {
    if (columns > Columns)
      return split_columns<Columns + 1>(to, column_step, from, rows, columns, size);
  }
  visit_size(size, [=](auto tag) {
    using T = typename decltype(tag)::Type;
    T* const out = reinterpret_cast<T*>(to);
    const T* const in = reinterpret_cast<const T*>(from);
    for (Index row = 0; row < rows; ++row) {
      for (Index column = 0; column < Columns; ++column) {
        (out + static_cast<std::int64_t>(column) * column_step)[row] = in[row * Columns + column];
      }
    }
  });
}

/// Asks for the memory that follows these bytes, which the next tile is likely to write.
void prefetch_after(const std::byte* written, Index bytes) {
  constexpr Index cache_line = 64;
  for (Index i = 0; i < bytes; i += cache_line) __builtin_prefetch(written + bytes + i);
}

/// Copies evenly spaced runs, whose elements lie `step` apart in the view.
void copy_rows(std::byte* to, std::int64_t step, const std::byte* from, Index run,
               const Cursor::Rows& rows, std::size_t size) {
  const auto after = [=](Index count, std::int64_t steps) {
    return to + static_cast<std::int64_t>(count * size) * steps;
  };
  if (run >= long_run) {
    for (Index row = 0; row < rows.count; ++row) {
      copy_with_steps(after(row, rows.step), step, from + row * rows.pitch * size, 1, run, size);
    }
    return;
  }
  if (rows.step == 1 && rows.pitch == run && run > 1 && run <= most_split_columns) {
    split_columns(to, step, from, rows.count, run, size);
    for (Index column = 0; column < run; ++column) {
      prefetch_after(after(column, step), rows.count * size);
    }
    return;
  }
  Index packed = 0;
  if ((step == 1 || run == 1) && rows.step == static_cast<std::int64_t>(run)) {
    packed = pack_rows(to, from, rows.pitch * size, run * size, rows.count);
    prefetch_after(to, rows.count * run * size);
  }
  for (Index column = 0; column < run; ++column) {
    copy_with_steps(after(column, step) + packed * run * size, rows.step,
                    from + (packed * rows.pitch + column) * size, rows.pitch, rows.count - packed,
                    size);
  }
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
    } else {
      copy_rows(pointer_at(cursor.address()), step, from, run, rows, element_size);
      cursor.skip(rows);
    }
  }
}

}  // namespace shardrand::detail
