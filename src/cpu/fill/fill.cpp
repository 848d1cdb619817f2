#include "cpu/fill/fill.hpp"

#include <memory>
#include <new>

#include "cpu/fill/flash_writer.hpp"
#include "cpu/fill/iteration_writer.hpp"
#include "cpu/fill/list_writer.hpp"
#include "cpu/fill/transpose.hpp"
#include "cpu/fill/whole_iterations.hpp"
#include "cpu/parallel.hpp"
#include "shardrand/detail/base/float_environment.hpp"

namespace shardrand::detail {
namespace {

/// Small enough that threads finish together.
constexpr Index elements_per_task = 1 << 17;

/// A buffer holds about this many elements, or one iteration if that is more.
constexpr Index elements_per_buffer = 1 << 17;
constexpr Index largest_buffered_iteration = 1 << 22;

/// Where a cut between tasks falls among the slots of the iteration that starts at `begin`.
std::uint32_t slot_at_cut(const Section& section, Index begin, Index cut) {
  constexpr std::uint32_t density = 64;  // keeps batches whole
  const AnyMapping& mapping = section.mapping;
  const Index size = minimum<Index>(mapping.iteration_size(), section.end - begin);
  if (cut <= begin) return 0;
  if (cut - begin >= size) return mapping.slots();
  const Index used = minimum<Index>(ceil_div(size, mapping.neighbours()), mapping.slots());
  return static_cast<std::uint32_t>((cut - begin) * used / size) / density * density;
}

/// Does the share of the work between two indices. Where one falls inside an iteration, the
/// iteration is divided by slots in the same proportion, so that no block is computed by two tasks.
void write_iterations(const Job& job, Index from, Index to) {
  Cursor cursor;
  cursor.seek(job.layout, from);
  while (cursor.index() != Cursor::exhausted) {
    Section section = job.plan.sections().at(cursor.index());
    section.state = section.state.loaded();
    while (cursor.index() < section.end) {
      const Index iteration = section.iteration_of(cursor.index());
      const Index begin = section.start_of(iteration);
      if (begin >= to) return;
      IterationWriter(job, section, iteration)
          .write(slot_at_cut(section, begin, from), slot_at_cut(section, begin, to));
      cursor.seek(job.layout, minimum(section.start_of(iteration + 1), section.end));
    }
  }
}

void fill_between(const Job& job, Index from, Index to) {
  const DefaultFloatEnvironment environment;
  if (has_small_subtensors(job.plan.sections())) return write_small_subtensors(job, from, to);
  if (job.density == Density::sparse) return write_sparse(job, from, to);
  write_iterations(job, from, to);
}

/// The index of a layout's element. Cuts cover every index, so that each slot belongs to some task.
Index cut_at(const IndexLayout& layout, Index number) {
  if (number == 0) return 0;
  return number < layout.size() ? layout.element(number).index : Cursor::exhausted;
}

/// Whole iterations are cut into tasks by slots, and whatever lies between them by indices.
void fill_in_tasks(const Job& job, int threads) {
  const IndexLayout& layout = job.layout;
  Index from = 0;
  for (Index done = 0; done < layout.size();) {
    const std::optional<WholeIterations> whole = WholeIterations::find(job, done);
    const Index end = whole ? whole->begin : layout.size();
    const Index to = whole ? whole->indices.first : Cursor::exhausted;
    const Index between = ceil_div(end - done, elements_per_task);
    const auto run = [&](Index task) {
      if (task >= between) return whole->write(job, task - between);
      const Index first = done + task * elements_per_task;
      const Index next = first + elements_per_task;
      fill_between(job, first == done ? from : cut_at(layout, first),
                   next >= end ? to : cut_at(layout, next));
    };
    run_in_parallel(threads, between + (whole ? whole->tasks() : 0), std::ref(run));
    if (!whole) return;
    done = whole->end();
    from = whole->indices.second;
  }
}

/// Where the iteration of a layout's element starts, which is a cut that splits none.
Index cut_between_iterations(const Job& job, Index number) {
  const Index index = cut_at(job.layout, number);
  if (index == 0 || index == Cursor::exhausted) return index;
  const Section section = job.plan.sections().at(index);
  return section.start_of(section.iteration_of(index));
}

void fill_without_planes(const Job& job, int threads) {
  const Index size = job.layout.size();
  const auto run = [&](Index task) {
    const Index first = task * elements_per_task;
    const Index end = minimum(first + elements_per_task, size);
    if (!job.plan.sections().mapping.is<FlashMapping>()) return write_elements(job, first, end);
    write_flash_mask(job, cut_between_iterations(job, first), cut_between_iterations(job, end));
  };
  run_in_parallel(threads, ceil_div(size, elements_per_task), std::ref(run));
}

}  // namespace

void for_each_buffer(int threads, const Plan& plan, const std::function<void(const Buffer&)>& use) {
  const auto ordered = IndexLayout::in_order(plan.selection());
  const Job job(plan, ordered, nullptr);
  const auto number_at = [&](Index index) {
    Cursor cursor;
    if (index != Cursor::exhausted) cursor.seek(ordered, index);
    return index == Cursor::exhausted ? ordered.size() : static_cast<Index>(cursor.address());
  };
  const auto run = [&](Index task) {
    const Index from = cut_between_iterations(job, task * elements_per_buffer);
    const Index to = cut_between_iterations(job, (task + 1) * elements_per_buffer);
    const Index first = number_at(from);
    const Index end = number_at(to);
    if (first == end) return;
    const std::unique_ptr<std::byte[]> memory(
        new (std::nothrow) std::byte[(end - first) * job.element_size + Transposer::spare_bytes]);
    Job buffered = job;
    buffered.out = memory.get();
    buffered.first_address = static_cast<std::int64_t>(first);
    if (memory) fill_between(buffered, from, to);
    use({memory.get(), first, end, from, to});
  };
  run_in_parallel(threads, ceil_div(ordered.size(), elements_per_buffer), std::ref(run));
}

void fill_on_threads(int threads, const Plan& plan, const View& out) {
  const IndexLayout layout = plan.layout(out);
  if (layout.size() == 0) return;
  const Job job(plan, layout, out.data());
  if (!plan.sections().mapping.has_planes()) return fill_without_planes(job, threads);
  if (layout.last() > 0) {
    const Transposer transposer(layout, job.element_size, job.out);
    if (transposer.pays() &&
        plan.sections().at(0).mapping.iteration_size() <= largest_buffered_iteration) {
      return for_each_buffer(threads, plan, [&](const Buffer& buffer) {
        if (buffer.elements == nullptr) return fill_between(job, buffer.from, buffer.to);
        transposer.copy(buffer.elements, buffer.first, buffer.end);
      });
    }
  }
  // Larger work is cut into tasks even for one thread, since it can be cancelled between them.
  if (threads <= 1 && layout.size() <= 32 * elements_per_task && !WholeIterations::find(job, 0)) {
    return fill_between(job, 0, Cursor::exhausted);
  }
  fill_in_tasks(job, threads);
}

}  // namespace shardrand::detail
