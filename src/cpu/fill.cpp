#include "fill.hpp"

#include <memory>
#include <new>

#include "list_writer.hpp"
#include "parallel.hpp"
#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/evaluate/fill_list.hpp"
#include "shardrand/detail/evaluate/flash_strips.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"
#include "stack.hpp"
#include "sweep_writer.hpp"
#include "transpose.hpp"

namespace shardrand::detail {
namespace {

/// Small enough that threads finish together.
constexpr Index elements_per_task = 1 << 17;

/// A buffer holds about this many elements, or one sweep if that is more.
constexpr Index elements_per_buffer = 1 << 17;
constexpr Index largest_buffered_sweep = 1 << 22;

/// Where a cut between tasks falls among the slots of the sweep that starts at `begin`.
std::uint32_t slot_at_cut(const Section& section, Index begin, Index cut) {
  constexpr std::uint32_t grain = 64;  // keeps batches whole
  const AnyMapping& mapping = section.mapping;
  const Index size = lesser<Index>(mapping.sweep_size(), section.end - begin);
  if (cut <= begin) return 0;
  if (cut - begin >= size) return mapping.slots();
  const Index used = lesser<Index>(ceil_div(size, mapping.neighbours()), mapping.slots());
  return static_cast<std::uint32_t>((cut - begin) * used / size) / grain * grain;
}

/// Does the share of the work between two indices. Where one falls inside a sweep, the sweep is
/// divided by slots in the same proportion, so that no block is computed by two tasks.
void write_sweeps(const Job& job, Index from, Index to) {
  Cursor cursor;
  cursor.seek(job.walk, from);
  while (cursor.index() != Cursor::exhausted) {
    Section section = job.plan.sections().at(cursor.index());
    section.origin = section.origin.loaded();
    while (cursor.index() < section.end) {
      const Index sweep = section.sweep_of(cursor.index());
      const Index begin = section.start_of(sweep);
      if (begin >= to) return;
      SweepWriter(job, section, sweep)
          .write(slot_at_cut(section, begin, from), slot_at_cut(section, begin, to));
      cursor.seek(job.walk, lesser(section.start_of(sweep + 1), section.end));
    }
  }
}

void fill_between(const Job& job, Index from, Index to) {
  const DefaultFloatEnvironment environment;
  if (has_small_slabs(job.plan.sections())) return write_small_slabs(job, from, to);
  if (job.grain == Grain::sparse) return write_sparse(job, from, to);
  write_sweeps(job, from, to);
}

/// The index of a walk's element. Cuts cover every index, so that each slot belongs to some task.
Index cut_at(const Walk& walk, Index number) {
  if (number == 0) return 0;
  return number < walk.size() ? walk.element(number).index : Cursor::exhausted;
}

/// Computes whole sweeps into a buffer, in the walk's order, and transposes that into the view.
void fill_through_buffers(const Job& job, const Transposer& transposer, int threads) {
  const Walk ordered = job.walk.in_order();
  const auto start_of_sweep = [&](Index task) {
    const Index index = cut_at(ordered, task * elements_per_buffer);
    if (index == 0 || index == Cursor::exhausted) return index;
    const Section section = job.plan.sections().at(index);
    return section.start_of(section.sweep_of(index));
  };
  const auto number_at = [&](Index index) {
    Cursor cursor;
    if (index != Cursor::exhausted) cursor.seek(ordered, index);
    return index == Cursor::exhausted ? ordered.size() : static_cast<Index>(cursor.address());
  };
  const auto run = [&](Index task) {
    const Index from = start_of_sweep(task);
    const Index to = start_of_sweep(task + 1);
    const Index first = number_at(from);
    const Index end = number_at(to);
    if (first == end) return;
    const std::unique_ptr<std::byte[]> buffer(
        new (std::nothrow) std::byte[(end - first) * job.element_size + Transposer::spare_bytes]);
    if (!buffer) return fill_between(job, from, to);
    fill_between({job.plan, ordered, job.grain, job.kernels, job.element_size, buffer.get(),
                  static_cast<std::int64_t>(first)},
                 from, to);
    transposer.copy(buffer.get(), first, end);
  };
  run_in_parallel(threads, ceil_div(ordered.size(), elements_per_buffer), std::ref(run));
}

/// Stacks are cut into tasks by slots, and whatever lies between them by indices.
void fill_in_tasks(const Job& job, int threads) {
  const Walk& walk = job.walk;
  Index from = 0;
  for (Index done = 0; done < walk.size();) {
    const std::optional<Stack> stack = Stack::find(job, done);
    const Index end = stack ? stack->begin : walk.size();
    const Index to = stack ? stack->indices.first : Cursor::exhausted;
    const Index between = ceil_div(end - done, elements_per_task);
    const auto run = [&](Index task) {
      if (task >= between) return stack->write(job, task - between);
      const Index first = done + task * elements_per_task;
      const Index next = first + elements_per_task;
      fill_between(job, first == done ? from : cut_at(walk, first),
                   next >= end ? to : cut_at(walk, next));
    };
    run_in_parallel(threads, between + (stack ? stack->tasks() : 0), std::ref(run));
    if (!stack) return;
    done = stack->end();
    from = stack->indices.second;
  }
}

/// FlashAttention's mask takes no tiles.
void fill_flash(const Plan& plan, const Walk& walk, bool* out, int threads) {
  const auto strips = FlashStrips::of(plan, walk);
  const Index count = strips ? strips->count() : walk.size();
  constexpr Index per_task = elements_per_task / FlashStrips::width;
  const auto run = [&](Index task) {
    const Index end = lesser((task + 1) * per_task, count);
    if (strips) return store_strips_on_host(*strips, task * per_task, end, out);
    const auto sampler = plan.sampler().as<scalar::WordRangeSampler>();
    for (Index number = task * per_task; number < end; ++number) {
      const auto [index, address] = walk.element(number);
      out[address] = sampler(plan.sections().at(index).source(index).block.words) != 0;
    }
  };
  run_in_parallel(threads, ceil_div(count, per_task), std::ref(run));
}

}  // namespace

void fill_on_threads(int most_threads, const Plan& plan, const View& out) {
  require_threads(most_threads);
  const Walk walk = plan.walk(out);
  if (walk.size() == 0) return;
  require_reachable(plan);
  const int threads = threads_for(walk.size(), most_threads);
  if (plan.sections().mapping.is<FlashMapping>()) {
    return fill_flash(plan, walk, static_cast<bool*>(out.data()), threads);
  }
  const Job job{plan,
                walk,
                grain_of(walk),
                select_kernels(plan.sampler()),
                size_of(facts(plan.dtype()).part),
                static_cast<std::byte*>(out.data())};
  if (walk.last() > 0) {
    const Transposer transposer(walk, job.element_size, job.out);
    if (transposer.pays() && plan.sections().at(0).mapping.sweep_size() <= largest_buffered_sweep) {
      return fill_through_buffers(job, transposer, threads);
    }
  }
  // Larger work is cut into tasks even for one thread, since it can be cancelled between them.
  if (threads <= 1 && walk.size() <= 32 * elements_per_task && !Stack::find(job, 0)) {
    return fill_between(job, 0, Cursor::exhausted);
  }
  fill_in_tasks(job, threads);
}

void fill_on_threads(int most_threads, const std::vector<const Plan*>& plans,
                     const std::vector<View>& views) {
  require_threads(most_threads);
  const std::vector<std::vector<Fill>> rounds = in_rounds(plans, views);
  for (const Plan* plan : plans) require_reachable(*plan);
  for (const std::vector<Fill>& round : rounds) {
    // A large tensor has all the threads to itself. Each of the others goes to one thread.
    std::vector<Fill> small;
    Index elements = 0;
    for (const Fill& fill : round) {
      const auto size = static_cast<Index>(fill.plan->numel());
      if (threads_for(size, most_threads) > 1) {
        fill_on_threads(most_threads, *fill.plan, *fill.out);
      } else {
        small.push_back(fill);
        elements += size;
      }
    }
    run_in_parallel(threads_for(elements, most_threads), small.size(),
                    [&](Index task) { fill_on_threads(1, *small[task].plan, *small[task].out); });
  }
}

}  // namespace shardrand::detail
