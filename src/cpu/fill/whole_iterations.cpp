#include "cpu/fill/whole_iterations.hpp"

#include <hwy/cache_control.h>

#include "cpu/fill/tile_memory.hpp"
#include "shardrand/detail/base/float_environment.hpp"

namespace shardrand::detail {
namespace {

constexpr std::size_t cache_line = 64;
/// Each plane is a stream of stores, and more of them than these have would strain the TLB.
constexpr Index iterations_per_task = 16;

/// Stores that bypass the cache gain on Zen 4 and Zen 5, which are AMD's CPUs with AVX-512, and
/// lose on Zen 3. They only make sense for more than the cache would keep.
Stores stores_for([[maybe_unused]] Index bytes) {
#ifdef __x86_64__
  constexpr Index cache_size = 32 << 20;
  if (bytes > cache_size && __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512f")) {
    return Stores::bypassing;
  }
#endif
  return Stores::cached;
}

}  // namespace

std::optional<WholeIterations> WholeIterations::find(const Job& job, Index from) {
  constexpr Index fewest_iterations = 2;
  const Sections& sections = job.plan.sections();
  const bool is_planar =
      sections.mapping.is<PlanarMapping<4>>() || sections.mapping.is<PlanarMapping<2>>();
  if (!is_planar || job.layout.size() < fewest_iterations * thread_block_size) {
    return std::nullopt;
  }
  Cursor cursor;
  cursor.seek(job.layout, 0);
  const Cursor::Rows rows = cursor.rows();
  const bool spaced = cursor.run() == 1;
  const Index pitch = spaced ? rows.pitch : 1;
  const Index count = spaced ? rows.count : cursor.run();
  if ((spaced ? rows.step : job.layout.step(job.layout.last())) != 1) return std::nullopt;

  const Index start = cursor.index();
  const Index end = start + (count - 1) * pitch + 1;
  // An iteration may start in the gap before an element.
  for (Index index = from == 0 ? start : start + (from - 1) * pitch + 1; index < end;) {
    const Section section = sections.at(index);
    const std::uint32_t slots = section.mapping.slots();
    const Index first = ceil_div(index - section.begin, section.mapping.iteration_size());
    const Index whole = section.iteration_of(minimum(end, section.end));
    index = section.end;
    if (whole < first + fewest_iterations || slots % pitch != 0) continue;
    if (slots / pitch % thread_block_size != 0) continue;
    const PhiloxState state = section.state.loaded();
    const Index block = state.offset / 4 + first;
    const Index iterations = minimum(whole - first, (Index{1} << 32) - low_half(block));
    const Index number = ceil_div(section.start_of(first) - start, pitch);
    const Index thread = start + number * pitch - section.start_of(first);
    return WholeIterations{state,
                           block,
                           iterations,
                           section.mapping.planes(),
                           {low_half(thread), low_half(pitch), low_half(slots / pitch)},
                           number,
                           {section.start_of(first), section.start_of(first + iterations)}};
  }
  return std::nullopt;
}

Index WholeIterations::tasks() const {
  return ceil_div(iterations, iterations_per_task) * ceil_div(threads.count, FirstTwoRounds::slots);
}

void WholeIterations::write(const Job& job, Index task) const {
  const Index columns = ceil_div(threads.count, FirstTwoRounds::slots);
  const Index skipped = task / columns * iterations_per_task;
  WholeIterations layer = *this;
  layer.first_block += skipped;
  layer.iterations = minimum(iterations - skipped, iterations_per_task);
  layer.begin += skipped * planes * threads.count;
  layer.write_column(job, low_half(task % columns * FirstTwoRounds::slots));
}

// A plane is a whole number of groups. If it starts within a cache line, the columns start at the
// next line. The first and last then also write a ragged end, as a batch that overlaps their own
// slots.
void WholeIterations::write_column(const Job& job, std::uint32_t first) const {
  constexpr std::uint32_t edge = 64;  // whole batches, and at least a line, of any target and dtype
  const std::uint32_t slots = threads.count;
  const std::byte* out = job.pointer_at(static_cast<std::int64_t>(begin));
  const auto aligned =
      low_half(-reinterpret_cast<std::uintptr_t>(out) % cache_line / job.element_size);
  // Narrow elements, and any others that were converted, always go through the cache.
  const bool may_bypass = job.kernels.convert == nullptr && job.element_size >= sizeof(float);
  const Stores stores =
      may_bypass ? stores_for(job.layout.size() * job.element_size) : Stores::cached;
  const DefaultFloatEnvironment environment;
  const std::uint32_t end = aligned == 0 ? slots : slots - edge;
  if (aligned != 0 && first == 0) write_threads(job, 0, edge, Stores::cached);
  if (aligned != 0 && first + FirstTwoRounds::slots >= slots)
    write_threads(job, end, edge, Stores::cached);
  write_threads(job, first + aligned, minimum(FirstTwoRounds::slots, end - first), stores);
  if (stores == Stores::bypassing) hwy::FlushStream();
}

void WholeIterations::write_threads(const Job& job, std::uint32_t first, std::uint32_t count,
                                    Stores stores) const {
  const Kernels& kernels = job.kernels;
  const AnySampler& sampler = job.plan.sampler();
  const std::uint32_t step = kernels.resume_and_sample != nullptr ? count : tile_slots;
  FirstTwoRounds head;
  TileMemory memory;
  kernels.start_philox(state.seed, high_half(first_block),
                       {threads.first + first * threads.step, threads.step, count}, head);
  for (std::uint32_t iteration = 0; iteration < iterations; ++iteration) {
    for (std::uint32_t slot = 0; slot < count; slot += step) {
      const Resumption tile{head, slot, minimum(step, count - slot),
                            low_half(first_block) + iteration};
      Destinations destinations{{}, job.element_size};
      void* places[4] = {};
      for (std::uint32_t i = 0; i < planes; ++i) {
        const Index element = Index{iteration * planes + i} * threads.count + first + slot;
        destinations.planes[i] = job.pointer_at(static_cast<std::int64_t>(begin + element));
        places[i] =
            kernels.convert != nullptr ? memory.values_at(i, kernels) : destinations.planes[i];
      }
      if (kernels.resume_and_sample != nullptr) {
        kernels.resume_and_sample(kernels, tile, sampler, destinations, stores);
        continue;
      }
      kernels.resume_philox(tile, stores == Stores::cached ? destinations : Destinations{},
                            memory.words);
      kernels.sample(sampler, memory.words, tile.slots, places, stores);
      for (std::uint32_t i = 0; kernels.convert != nullptr && i < planes; ++i) {
        kernels.convert(places[i], tile.slots, destinations.planes[i]);
      }
    }
  }
}

}  // namespace shardrand::detail
