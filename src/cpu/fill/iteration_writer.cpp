#include "cpu/fill/iteration_writer.hpp"

namespace shardrand::detail {

IterationWriter::IterationWriter(const Job& job, const Section& section, Index iteration)
    : job_(job),
      section_(section),
      iteration_(iteration),
      plane_count_(section.mapping.planes()),
      slot_shift_(section.mapping.neighbours() / 2),
      step_(job.layout.step(job.layout.last())) {}

void IterationWriter::write(std::uint32_t first_slot, std::uint32_t end_slot) {
  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    Plane& plane = planes_[i];
    plane.begin =
        section_.start_of(iteration_) + (Index{section_.mapping.slots()} << slot_shift_) * i;
    if (plane.begin >= section_.end) {
      plane_count_ = i;
      break;
    }
    plane.end = minimum(plane.begin + (Index{end_slot} << slot_shift_), section_.end);
    plane.cursor.seek(job_.layout, plane.begin + (Index{first_slot} << slot_shift_));
  }
  for (Tile tile = next_tile(); tile.slots > 0; tile = next_tile()) write_tile(tile);
}

// From the first slot that any plane needs to where a run ends or another begins, so that the
// kernels can write whole runs directly. Spans shorter than a batch get a whole one.
Tile IterationWriter::next_tile() const {
  Index first = Cursor::exhausted;
  Index boundary = Cursor::exhausted;
  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    const Plane& plane = planes_[i];
    if (plane.done()) continue;
    const Index index = plane.cursor.index();
    const Index start = (index - plane.begin) >> slot_shift_;
    const Index stop = (job_.end_of_batch(plane.cursor, plane.end) - plane.begin) >> slot_shift_;
    if (start != first && job_.density != Density::dense)
      boundary = minimum(boundary, maximum(start, first));
    boundary = minimum(boundary, stop);
    first = minimum(first, start);
  }
  if (first == Cursor::exhausted) return {};
  const auto span = static_cast<std::uint32_t>(minimum<Index>(boundary - first, tile_slots));
  const std::uint32_t batch = job_.kernels.batch;  // a power of two
  return {iteration_, static_cast<std::uint32_t>(first), maximum(span & ~(batch - 1), batch)};
}

void IterationWriter::write_tile(const Tile& tile) {
  const Kernels& kernels = job_.kernels;
  const Index count = Index{tile.slots} << slot_shift_;  // per plane
  const std::uint32_t neighbours = 1U << slot_shift_;
  const bool packed = neighbours > 1;
  const bool converts = kernels.convert != nullptr;

  // The last pass writes to the view where one run covers the tile, and to a buffer otherwise.
  Destinations destinations{{}, job_.element_size << slot_shift_};
  std::byte** direct = destinations.planes;
  void* places[4] = {};
  unsigned needed = 0;
  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    const Plane& plane = planes_[i];
    const Index first = plane.begin + (Index{tile.first_slot} << slot_shift_);
    if (plane.cursor.index() >= minimum(first + count, plane.end)) continue;
    if (step_ == 1 && plane.cursor.index() == first &&
        count <= minimum(plane.cursor.run(), plane.end - first)) {
      direct[i] = job_.pointer_at(plane.cursor.address());
    }
    for (std::uint32_t place = i * neighbours; place < (i + 1) * neighbours; ++place) {
      places[place] = memory_.values_at(place, kernels);
      needed |= kernels.words_of_place[place];
    }
    if (direct[i] != nullptr && !packed && !converts) places[i] = direct[i];
  }

  kernels.philox(section_, tile, needed, destinations, memory_.words);
  kernels.sample(job_.plan.sampler(), memory_.words, tile.slots, places, Stores::cached);

  for (std::uint32_t i = 0; i < plane_count_; ++i) {
    void* const* own = places + std::size_t{i} * neighbours;
    if (own[0] == nullptr) continue;
    auto* result = static_cast<std::byte*>(own[0]);
    if (packed) {
      result = direct[i] != nullptr && !converts ? direct[i] : memory_.interleaved.bytes;
      kernels.interleave(own, neighbours, tile.slots, result);
    }
    if (converts) {
      const std::byte* values = result;
      result = direct[i] != nullptr ? direct[i] : memory_.elements.bytes;
      kernels.convert(values, count, result);
    }
    Plane& plane = planes_[i];
    if (direct[i] != nullptr) {
      plane.cursor.skip(count);
    } else {
      const Index first = plane.begin + (Index{tile.first_slot} << slot_shift_);
      job_.scatter(plane.cursor, result, first, minimum(first + count, plane.end));
    }
  }
}

}  // namespace shardrand::detail
