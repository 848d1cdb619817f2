#include "float_environment.hpp"
#include "parallel.hpp"
#include "shardrand/cpu.hpp"
#include "sweep_writer.hpp"

namespace shardrand {
namespace detail {
namespace {

/// A thread is worth starting for this many elements.
constexpr Index elements_per_thread = 1 << 18;
/// Small enough that threads finish together.
constexpr Index elements_per_task = 1 << 17;

/// Where a cut between tasks falls among the slots of the sweep that starts at `begin`.
std::uint32_t slot_at_cut(const Launch& launch, Index begin, Index cut) {
  constexpr std::uint32_t grain = 64;  // keeps batches whole
  const Index size = lesser(launch.sweep_size(), launch.end - begin);
  if (cut <= begin) return 0;
  if (cut - begin >= size) return launch.slots;
  const Index used = launch.order == Order::planar ? lesser<Index>(size, launch.slots)
                                                   : ceil_div(size, launch.lanes);
  return static_cast<std::uint32_t>((cut - begin) * used / size) / grain * grain;
}

/// Does the share of the work between two indices. Where one falls inside a sweep, the sweep is
/// divided by slots in the same proportion, so that no block is computed by two tasks.
void fill_between(const Job& job, Index from, Index to) {
  const DefaultFloatEnvironment environment;
  Launch launch{};
  Cursor cursor;
  for (cursor.seek(job.walk, from); cursor.index() != Cursor::exhausted;) {
    const Index index = cursor.index();
    if (index >= launch.end) {
      launch = job.plan.layout.launch_at(index);
      launch.origin = launch.origin.loaded();
    }
    const Index sweep = (index - launch.begin) / launch.sweep_size();
    const Index begin = launch.index({sweep, 0, 0});
    if (begin >= to) break;
    SweepWriter(job, launch, sweep)
        .write(slot_at_cut(launch, begin, from), slot_at_cut(launch, begin, to));
    cursor.seek(job.walk, lesser(begin + launch.sweep_size(), launch.end));
  }
}

void require_offset_tensor(std::uint64_t base, std::uint64_t increment) {
  require_whole_blocks(base);
  advanced(base, increment);
}

}  // namespace
}  // namespace detail

void fill(const Cpu& cpu, const Draw& draw, const View& out) {
  using detail::Index;
  if (cpu.threads < 0) detail::refuse("threads", "expected 0 (all) or more, got ", cpu.threads);
  const detail::Plan& plan = detail::DrawAccess::plan(draw);
  const detail::Walk walk(draw, out);
  if (walk.size() == 0) return;
  if (const detail::Origin& origin = plan.layout.origin; origin.offset_tensor != nullptr) {
    detail::require_offset_tensor(*origin.offset_tensor, origin.offset + plan.reach);
  }
  const detail::Job job{plan, walk, detail::select_kernels(plan.sampler, plan.dtype),
                        static_cast<std::byte*>(out.data()),
                        size_of(detail::facts(plan.dtype).part)};

  Index threads = walk.size() / detail::elements_per_thread;
  if (threads > 1) {
    const int allowed = cpu.threads > 0 ? cpu.threads : detail::available_cores();
    threads = detail::lesser(threads, static_cast<Index>(allowed));
  }
  if (threads <= 1) return detail::fill_between(job, 0, detail::Cursor::exhausted);

  // The cuts cover every index, from 0 on, so that each slot belongs to some task.
  const auto cut = [&](Index task) -> Index {
    if (task == 0) return 0;
    const Index number = task * detail::elements_per_task;
    return number < walk.size() ? walk.element(number).index : detail::Cursor::exhausted;
  };
  detail::run_in_parallel(static_cast<int>(threads),
                          detail::ceil_div(walk.size(), detail::elements_per_task),
                          [&](Index task) { detail::fill_between(job, cut(task), cut(task + 1)); });
}

void advance(const Cpu& /*cpu*/, const StateTensors& state, std::uint64_t increment) {
  detail::require_whole_blocks(increment);
  detail::require_offset_tensor(*state.offset(), increment);
  *state.offset() += increment;
}

}  // namespace shardrand
