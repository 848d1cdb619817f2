#include "identify/search.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cpu/parallel.hpp"
#include "identify/regions.hpp"

namespace shardrand::identify {
namespace {

constexpr double task_cost = 1 << 20;
constexpr double tasks_per_thread = 16;

double cost_of(const std::vector<WordFilter>& filters) {
  // Scalar code, against SIMD.
  constexpr double filter_cost = 8;
  constexpr double witnesses_cost = 80;
  double cost = 1;
  double surviving = 1;
  for (const WordFilter& filter : filters) {
    surviving *= pass_rate(filter);
    cost += surviving * filter_cost;
  }
  return cost + surviving * witnesses_cost;
}

/// Calls `visit` with pieces of at most `size`, until it returns true, and returns whether it did.
template <class Visit>
bool any_piece(io::Span span, double size, const Visit& visit) {
  const auto step = static_cast<std::uint64_t>(std::max(size, 1.0));
  for (; span.last - span.first >= step; span.first += step) {
    if (visit(io::Span{span.first, span.first + step - 1})) return true;
  }
  return visit(span);
}

}  // namespace

/// Rows of candidates, along each of which one member counts up.
struct Search::Task {
  const Passes::value_type* pass;
  detail::Counting counting;
  io::Span rows, columns;
};

Search::Search(Witnesses witnesses, std::vector<Layout> layouts, const std::vector<Gpu>& gpus)
    : witnesses_(std::move(witnesses)), layouts_(std::move(layouts)) {
  std::map<std::int64_t, Gpu> by_wave;
  for (const Gpu& gpu : gpus) by_wave.emplace(gpu.wave(), gpu);
  for (std::size_t layout = 0; layout < layouts_.size(); ++layout) {
    for (const auto& [wave, gpu] : by_wave) {
      const Located located = witnesses_.locate(draw_of(call(layouts_[layout], gpu)));
      Pass& pass = passes_[located.words];
      if (pass.filters.empty()) {
        pass.filters = witnesses_.filters(located.words);
        pass.cost = cost_of(pass.filters);
        pass.layout = layout;
      }
      pass.first_blocks.insert(located.first_block);
    }
  }
}

Call Search::call(const Layout& layout, const Gpu& gpu, State state) const {
  return {witnesses_.guess().function, {}, witnesses_.guess().precision, layout, gpu, state};
}

std::vector<io::Span> Search::Pass::blocks_at(io::Span offsets) const {
  std::vector<io::Span> spans;
  for (const std::uint64_t first_block : first_blocks) {
    const io::Span span{offsets.first / 4 + first_block, offsets.last / 4 + first_block};
    if (spans.empty() || span.first > spans.back().last) spans.push_back(span);
    spans.back().last = span.last;
  }
  return spans;
}

double Search::sum(const std::vector<Region>& regions, bool weighted) const {
  double total = 0;
  for (const Region& region : regions) {
    for (const auto& [words, pass] : passes_) {
      for (const io::Span blocks : pass.blocks_at(region.offsets)) {
        total += size_of(region.seeds) * size_of(blocks) * (weighted ? pass.cost : 1);
      }
    }
  }
  return total;
}

double Search::candidates(const std::vector<Region>& regions) const { return sum(regions, false); }
double Search::cost(const std::vector<Region>& regions) const { return sum(regions, true); }

std::vector<Hit> Search::hits_of(const std::vector<Task>& tasks, int threads) const {
  std::vector<Hit> hits;
  std::mutex turn;
  detail::run_in_parallel(threads, tasks.size(), [&](std::uint64_t number) {
    const Task& task = tasks[number];
    const std::function<void(Candidate)> keep = [&](Candidate candidate) {
      const auto& [words, pass] = *task.pass;
      if (!witnesses_.agree_with(words, candidate)) return;
      const std::lock_guard<std::mutex> lock(turn);
      hits.push_back({candidate, &layouts_[pass.layout]});
    };
    const std::uint64_t column = task.columns.first;
    any_piece(task.rows, 1, [&](io::Span row) {
      const bool by_seeds = task.counting == detail::Counting::seeds;
      detail::filter_candidates(
          task.pass->second.filters,
          by_seeds ? Candidate{column, row.first} : Candidate{row.first, column}, task.counting,
          task.columns.last - column + 1, keep);
      return false;
    });
  });
  std::sort(hits.begin(), hits.end(), [](const Hit& a, const Hit& b) {
    return std::tie(a.candidate.seed, a.candidate.block, a.layout) <
           std::tie(b.candidate.seed, b.candidate.block, b.layout);
  });
  return hits;
}

bool Search::run(const std::vector<Region>& regions, int threads, const Listener& listener) const {
  if (threads == 0) threads = detail::available_cores();
  std::vector<Task> tasks;
  double waiting = 0;
  const auto flush = [&] {
    const std::vector<Hit> hits = hits_of(std::exchange(tasks, {}), threads);
    return listener(hits, std::exchange(waiting, 0));
  };
  const double round_cost =
      task_cost * tasks_per_thread * std::min(threads, detail::available_cores());
  const auto add = [&](const Passes::value_type& pass, io::Span seeds, io::Span blocks) {
    const bool by_seeds = size_of(seeds) > size_of(blocks);
    const io::Span all_columns = by_seeds ? seeds : blocks;
    const double size = task_cost / pass.second.cost;
    return any_piece(by_seeds ? blocks : seeds, size / size_of(all_columns), [&](io::Span rows) {
      return any_piece(all_columns, size, [&](io::Span columns) {
        tasks.push_back(
            {&pass, by_seeds ? detail::Counting::seeds : detail::Counting::blocks, rows, columns});
        waiting += size_of(rows) * size_of(columns) * pass.second.cost;
        return waiting >= round_cost && flush();
      });
    });
  };
  for (const Region& region : regions) {
    for (const auto& pass : passes_) {
      for (const io::Span blocks : pass.second.blocks_at(region.offsets)) {
        if (add(pass, region.seeds, blocks)) return true;
      }
    }
  }
  return flush();
}

}  // namespace shardrand::identify
