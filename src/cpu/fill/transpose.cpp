#include "cpu/fill/transpose.hpp"

#include <hwy/cache_control.h>

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "cpu/fill/job.hpp"

namespace shardrand::detail {
namespace {

constexpr std::size_t cache_line = 64;

/// Writes a whole cache line. Where it can, it does so without reading the line first, which would
/// be a miss that no prefetcher foresees.
void write_line(std::byte* to, const void* from) {
#ifdef __SSE2__
  for (std::size_t i = 0; i < cache_line / sizeof(__m128i); ++i) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i,
                     _mm_loadu_si128(static_cast<const __m128i*>(from) + i));
  }
#else
  std::memcpy(to, from, cache_line);
#endif
}

/// A part of a matrix whose rows are consecutive in `from`. Steps and pitches are in elements.
template <class T>
void transpose(const std::byte* from, Index pitch, Index rows, Index columns, std::byte* to,
               std::int64_t row_step, std::int64_t column_step, Stores stores) {
  constexpr Index wide = cache_line / sizeof(T);
  constexpr Index tall = 64;
  constexpr auto size = static_cast<std::int64_t>(sizeof(T));
  const bool by_lines =
      stores == Stores::bypassing && row_step == 1 && magnitude(column_step) % wide == 0;
  const Index ragged =
      by_lines ? -reinterpret_cast<std::uintptr_t>(to) % cache_line / sizeof(T) : 0;
  T square[tall][wide];
  for (Index left = 0; left < columns; left += wide) {
    const Index width = minimum(wide, columns - left);
    for (Index top = 0, height = 0; top < rows; top += height) {
      height = minimum(top < ragged ? ragged : tall, rows - top);
      const std::byte* position = from + (top * pitch + left) * sizeof(T);
      // The source has a line to spare at its end, so a narrow row may be read as a whole one.
      for (Index row = 0; row < height; ++row) {
        const std::byte* line = position + row * pitch * sizeof(T);
        __builtin_prefetch(line + cache_line);
        std::memcpy(square[row], line, cache_line);
      }
      for (Index column = 0; column < width; ++column) {
        std::byte* run = to + (static_cast<std::int64_t>(top) * row_step +
                               static_cast<std::int64_t>(left + column) * column_step) *
                                  size;
        Index row = 0;
        for (; by_lines && row + wide <= height; row += wide) {
          T line[wide];
          for (Index i = 0; i < wide; ++i) line[i] = square[row + i][column];
          write_line(run + row * sizeof(T), line);
        }
        for (; row < height; ++row) {
          std::memcpy(run + static_cast<std::int64_t>(row) * row_step * size, &square[row][column],
                      sizeof(T));
        }
      }
    }
  }
}

}  // namespace

Transposer::Transposer(const IndexLayout& layout, std::size_t element_size, std::byte* out)
    : element_size_(element_size), out_(out) {
  constexpr Index fits_the_cache = 1 << 13;
  if (layout.size() <= fits_the_cache) return;
  constexpr Index outgrows_the_cache = 8 << 20;  // bytes
  if (layout.size() * element_size > outgrows_the_cache) stores_ = Stores::bypassing;
  Index pitch = layout.size();
  for (int axis = 0; axis <= layout.last(); ++axis) {
    const Index count = layout.axes().axes[axis].count;
    if (count == 1) continue;
    pitch /= count;
    axes_[++last_] = {count, pitch, layout.step(axis)};
    if (magnitude(axes_[last_].step) < magnitude(axes_[fastest_].step)) fastest_ = last_;
  }
  const bool is_split = fastest_ == last_ - 1 && axes_[last_].count <= most_split_columns &&
                        axes_[fastest_].step == 1;
  pays_ = fastest_ != last_ && !is_split &&
          magnitude(axes_[last_].step) * element_size >= cache_line / 2;
}

// A range of numbers is a few boxes. Each starts where some axis turns over, takes some of its
// positions, and all positions of the axes inside it.
void Transposer::copy(const std::byte* elements, Index first, Index end) const {
  for (Index number = first; number < end;) {
    int outermost = 0;
    while (number % axes_[outermost].pitch != 0 || end - number < axes_[outermost].pitch)
      ++outermost;
    std::int64_t address = 0;
    Index position = 0;
    for (int axis = 0; axis <= outermost; ++axis) {
      position = number / axes_[axis].pitch % axes_[axis].count;
      address += static_cast<std::int64_t>(position) * axes_[axis].step;
    }
    const Axis& axis = axes_[outermost];
    const Index count = minimum(axis.count - position, (end - number) / axis.pitch);
    copy_box(outermost, outermost, count, elements + (number - first) * element_size_,
             out_ + address * static_cast<std::int64_t>(element_size_));
    number += count * axis.pitch;
  }
  hwy::FlushStream();
}

// NOLINTNEXTLINE(misc-no-recursion): once for each axis
void Transposer::copy_box(int axis, int outermost, Index count, const std::byte* from,
                          std::byte* to) const {
  const auto count_of = [&](int which) {
    return which < outermost ? 1 : which == outermost ? count : axes_[which].count;
  };
  if (axis == fastest_) return copy_box(axis + 1, outermost, count, from, to);
  if (axis == last_) {
    const Axis& rows = axes_[fastest_];
    return visit_size(element_size_, [&](auto tag) {
      transpose<typename decltype(tag)::Type>(from, rows.pitch, count_of(fastest_), count_of(last_),
                                              to, rows.step, axes_[last_].step, stores_);
    });
  }
  for (Index position = 0; position < count_of(axis); ++position) {
    copy_box(axis + 1, outermost, count, from + position * axes_[axis].pitch * element_size_,
             to + static_cast<std::int64_t>(position * element_size_) * axes_[axis].step);
  }
}

}  // namespace shardrand::detail
