#include "sweep_writer.hpp"

#include <cstring>

namespace shardrand::detail {
namespace {

template <std::size_t Size>
void copy_with_step(std::byte* to, std::int64_t step, const std::byte* from, Index count) {
  for (Index i = 0; i < count; ++i) {
    std::memcpy(to + static_cast<std::int64_t>(i * Size) * step, from + i * Size, Size);
  }
}

void copy_run(std::byte* to, std::int64_t step, const std::byte* from, Index count,
              std::size_t size) {
  if (step == 1 && count >= 8) {
    std::memcpy(to, from, count * size);
    return;
  }
  switch (size) {
    case 1: return copy_with_step<1>(to, step, from, count);
    case 2: return copy_with_step<2>(to, step, from, count);
    case 4: return copy_with_step<4>(to, step, from, count);
    default: return copy_with_step<8>(to, step, from, count);
  }
}

std::byte* address(const Job& job, const Cursor& cursor) {
  return job.out + cursor.place() * static_cast<std::int64_t>(job.element_size);
}

}  // namespace

SweepWriter::SweepWriter(const Job& job, const Launch& launch, Index sweep)
    : job_(job),
      launch_(launch),
      sweep_(sweep),
      plane_count_(launch.order == Order::planar ? launch.lanes : 1),
      slot_shift_(launch.order == Order::planar ? 0 : launch.lanes / 2),
      step_(job.walk.step(job.walk.last())) {}

void SweepWriter::write(std::uint32_t first_slot, std::uint32_t end_slot) {
  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    Plane& plane = planes_[i];
    plane.begin = launch_.index({sweep_, 0, i});
    if (plane.begin >= launch_.end) {
      plane_count_ = i;
      break;
    }
    plane.end = lesser(plane.begin + (Index{end_slot} << slot_shift_), launch_.end);
    plane.cursor.seek(job_.walk, plane.begin + (Index{first_slot} << slot_shift_));
  }
  for (Tile tile = next_tile(); tile.slots > 0; tile = next_tile()) write_tile(tile);
}

// From the first slot that any plane needs to where a run ends or another begins, so that the
// kernels can write whole runs in place. Spans shorter than a batch get a whole one.
Tile SweepWriter::next_tile() const {
  Index first = Cursor::exhausted;
  Index boundary = Cursor::exhausted;
  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    const Plane& plane = planes_[i];
    if (plane.done()) continue;
    const Index index = plane.cursor.index();
    const Index start = (index - plane.begin) >> slot_shift_;
    const Index stop = (lesser(index + plane.cursor.run(), plane.end) - plane.begin) >> slot_shift_;
    if (start != first) boundary = lesser(boundary, greater(start, first));
    boundary = lesser(boundary, stop);
    first = lesser(first, start);
  }
  if (first == Cursor::exhausted) return {};
  const auto span = static_cast<std::uint32_t>(lesser<Index>(boundary - first, tile_slots));
  const std::uint32_t batch = job_.kernels.batch;  // a power of two
  return {sweep_, static_cast<std::uint32_t>(first), greater(span & ~(batch - 1), batch)};
}

void SweepWriter::write_tile(const Tile& tile) {
  const Kernels& kernels = job_.kernels;
  const Index count = Index{tile.slots} << slot_shift_;  // per plane
  const std::uint32_t lanes_per_plane = 1U << slot_shift_;
  const bool packed = lanes_per_plane > 1;
  const bool converts = kernels.convert != nullptr;

  // The last pass writes to the view where one run covers the tile, and to a buffer otherwise.
  Destinations destinations{{}, job_.element_size << slot_shift_};
  std::byte** in_place = destinations.planes;
  void* lanes[4] = {};
  unsigned needed = 0;
  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    const Plane& plane = planes_[i];
    const Index first = plane.begin + (Index{tile.first_slot} << slot_shift_);
    if (plane.cursor.index() >= lesser(first + count, plane.end)) continue;
    if (step_ == 1 && plane.cursor.index() == first &&
        count <= lesser(plane.cursor.run(), plane.end - first)) {
      in_place[i] = address(job_, plane.cursor);
    }
    for (std::uint32_t lane = i; lane < i + lanes_per_plane; ++lane) {
      lanes[lane] = values_.bytes + std::size_t{lane} * tile_slots * kernels.value_size;
      needed |= kernels.words_of_lane[lane];
    }
    if (in_place[i] != nullptr && !packed && !converts) lanes[i] = in_place[i];
  }

  kernels.philox(launch_, tile, needed, destinations, words_);
  kernels.sample(job_.plan.sampler, words_, tile.slots, lanes);

  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    if (lanes[i] == nullptr) continue;
    auto* result = static_cast<std::byte*>(lanes[i]);
    if (packed) {
      result = in_place[i] != nullptr && !converts ? in_place[i] : interleaved_.bytes;
      kernels.interleave(lanes, lanes_per_plane, tile.slots, result);
    }
    if (converts) {
      const std::byte* values = result;
      result = in_place[i] != nullptr ? in_place[i] : elements_.bytes;
      kernels.convert(values, count, result);
    }
    Plane& plane = planes_[i];
    if (in_place[i] != nullptr) {
      plane.cursor.skip(count);
    } else {
      const Index first = plane.begin + (Index{tile.first_slot} << slot_shift_);
      scatter(plane, result, first, lesser(first + count, plane.end));
    }
  }
}

void SweepWriter::scatter(Plane& plane, const std::byte* elements, Index first, Index end) const {
  for (Cursor& cursor = plane.cursor; cursor.index() < end;) {
    const Index count = lesser(cursor.run(), end - cursor.index());
    copy_run(address(job_, cursor), step_, elements + (cursor.index() - first) * job_.element_size,
             count, job_.element_size);
    cursor.skip(count);
  }
}

}  // namespace shardrand::detail
