#include "cpu/fill/flash_writer.hpp"

namespace shardrand::detail {
namespace {

/// Writes the iteration that the cursor is in, and moves the cursor past it. A layout owns the same
/// columns of all its rows, so the first of them shows which to compute.
void write_iteration(const Job& job, const Section& section, Cursor& cursor) {
  constexpr Index strip = FlashMapping::columns;
  alignas(64) std::byte mask[FlashMapping::rows * FlashColumns::most];
  const Index pitch = section.mapping.slots();
  const Index size = FlashMapping::rows * pitch;
  const Index iteration = section.iteration_of(cursor.index());
  const Index begin = section.start_of(iteration);
  const Index top = low_half(cursor.index() - begin) / low_half(pitch);
  const Index row_begin = begin + top * pitch;
  const Index row_end = row_begin + pitch;
  Cursor below;
  while (cursor.index() < row_end) {
    const Index column = (cursor.index() - row_begin) / strip * strip;
    const Index first = row_begin + column;
    const Index end = job.end_of_batch(cursor, minimum(first + FlashColumns::most, row_end));
    const Index count = ceil_div(end - first, strip) * strip;
    const FlashColumns columns{section.state, iteration, low_half(column), low_half(count)};
    if (count == pitch && cursor.index() == begin && cursor.run() >= size &&
        job.layout.step(job.layout.last()) == 1) {
      job.kernels.flash_mask(job.plan.sampler(), columns, job.pointer_at(cursor.address()));
      return cursor.skip(size);
    }
    job.kernels.flash_mask(job.plan.sampler(), columns, mask);
    if (count == pitch) return job.scatter(cursor, mask, begin, begin + size);

    job.scatter(cursor, mask + top * count, first, first + count);
    below = cursor;
    for (Index row = top + 1; row < FlashMapping::rows; ++row) {
      const Index index = begin + row * pitch + column;
      if (below.index() < index) below.seek(job.layout, index);
      job.scatter(below, mask + row * count, index, index + count);
    }
  }
  cursor = below;
}

}  // namespace

void write_flash_mask(const Job& job, Index from, Index to) {
  Cursor cursor;
  for (cursor.seek(job.layout, from); cursor.index() < to;) {
    Section section = job.plan.sections().at(cursor.index());
    section.state = section.state.loaded();
    while (cursor.index() < minimum(section.end, to)) write_iteration(job, section, cursor);
  }
}

}  // namespace shardrand::detail
