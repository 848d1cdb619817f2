#include "identify/identify.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/parallel.hpp"
#include "identify/explain.hpp"
#include "identify/host_search.hpp"
#include "identify/regions.hpp"
#include "identify/search.hpp"

namespace shardrand::identify {
namespace {

using detail::refuse;

/// What all the searches may cost together, unless they are given their ranges.
constexpr double budget = 0x1p34;
/// A wrong match turns up in at most one search in 2 to this power.
constexpr double spare_bits = 20;
constexpr std::int64_t most_ranks = 1024;
/// The CPU's generator gets a glance before the GPUs', and more time after them, or alone.
constexpr int quick_host_effort = 26, late_host_effort = 32, full_host_effort = 35;

[[noreturn]] void refuse_as_indecisive(const InputTensor& tensor) {
  refuse("tensor", "expected enough values, and varied enough, to tell the seeds and offsets ",
         "apart, got ", tensor.dtype, " ", tensor.shape, "; narrower ranges of them may do");
}

/// The shape that this is an equal part of.
Shape whole_shape(Shape shape, const ShardHints& hints) {
  // This checks the placements.
  static_cast<void>(Shard(shape, hints.mesh, hints.placements, 0));
  for (int axis = 0; axis < hints.mesh.shape().size(); ++axis) {
    const Placement& placement = hints.placements[static_cast<std::size_t>(axis)];
    if (placement == replicate() || placement == partial()) continue;
    shape[(placement.dim + shape.size()) % shape.size()] *= hints.mesh.shape()[axis];
  }
  return shape;
}

/// Every place that the tensor may have in an op whose dims nest as these strides do.
std::vector<Layout> layouts_of(const Shape& local, const Strides& strides, const Request& request) {
  if (!request.sharding) return {{local, strides, std::nullopt}};
  const ShardHints& hints = *request.sharding;
  if (!hints.rank && hints.mesh.ranks() > most_ranks) {
    refuse("rank", "is required on a mesh of over ", most_ranks, " ranks");
  }
  const Shape shape = hints.global_shape ? *hints.global_shape : whole_shape(local, hints);
  std::vector<Layout> layouts;
  for (std::int64_t i = 0; i < (hints.rank ? 1 : hints.mesh.ranks()); ++i) {
    const std::int64_t rank = hints.rank.value_or(i);
    const Shard owner(shape, hints.mesh, hints.placements, rank);
    if (owner.local_shape() != local) continue;
    for (const Seeding seeding : {Seeding::dtensor, Seeding::single_device}) {
      layouts.push_back({shape, detail::dense_strides(shape, strides), {{owner, rank, seeding}}});
    }
  }
  if (layouts.empty()) {
    refuse("shape", "expected that of a whole tensor, of which ", hints.rank ? "that" : "some",
           " rank holds ", local, ", got ", shape);
  }
  return layouts;
}

struct Order {
  Strides strides;
  bool is_likely;
};

/// The orders in memory in which the tensor may have been drawn: as it is stored, or row-major. A
/// file often forgets the order, so channels-last and transposed ones get a smaller search.
std::vector<Order> orders_of(const InputTensor& tensor) {
  const Shape& shape = tensor.shape;
  std::vector<Order> orders;
  const auto offer = [&](const Strides& like, bool is_likely) {
    const Strides strides = detail::dense_strides(shape, like);
    const auto is_same = [&](const Order& other) {
      for (int dim = 0; dim < shape.size(); ++dim) {
        if (shape[dim] > 1 && strides[dim] != other.strides[dim]) return false;
      }
      return true;
    };
    if (std::none_of(orders.begin(), orders.end(), is_same)) orders.push_back({strides, is_likely});
  };
  offer(tensor.strides, true);
  offer(contiguous_strides(shape), true);
  for (const int innermost : {1, shape.size() - 2}) {
    if (shape.size() < 2) break;
    Strides like = contiguous_strides(shape);
    like[innermost] = 0;
    offer(like, false);
  }
  return orders;
}

/// The searches in the likely orders, or in the others.
std::vector<Search> searches_for(const InputTensor& tensor, const Statistics& statistics,
                                 const Request& request, bool are_likely) {
  const std::vector<Gpu> gpus = gpus_to_try(request);
  std::vector<Search> searches;
  for (const auto& [strides, is_likely] : orders_of(tensor)) {
    if (is_likely != are_likely) continue;
    const std::vector<Layout> layouts = layouts_of(tensor.shape, strides, request);
    for (const Guess& guess : guesses_for(statistics)) {
      request.progress("the search", 0);
      const Witnesses witnesses(tensor, statistics, guess, strides);
      if (witnesses.bits() >= spare_bits) searches.emplace_back(witnesses, layouts, gpus);
    }
  }
  return searches;
}

/// The most that the budget allows, and that the witnesses can tell apart. -1 if none.
int effort_for(const Search& search, const Request& request, double share_of_budget) {
  const auto is_decisive = [&](int effort) {
    const double candidates = search.candidates(regions_for(request, effort));
    return std::log2(candidates) + spare_bits <= search.witnesses().bits();
  };
  int effort = full_effort;
  while (effort > 0 && search.cost(regions_for(request, effort)) > share_of_budget) --effort;
  while (effort >= 0 && !is_decisive(effort)) --effort;
  return effort;
}

struct Stage {
  const Search* search;
  std::vector<Region> regions;
  double cost;
};

/// Each search runs at a few efforts, since the likely candidates are the first of every one.
void add_stages(const std::vector<Search>& searches, const Request& request, bool are_likely,
                std::vector<Stage>& stages, std::vector<Searched>& searched) {
  const double share = (are_likely ? budget : budget / 2) / static_cast<double>(searches.size());
  for (const Search& search : searches) {
    const int most = effort_for(search, request, share);
    if (most < 0) continue;
    const Guess& guess = search.witnesses().guess();
    if (are_likely)
      searched.push_back({guess.function, guess.is_standard, regions_for(request, most)});
    double larger_cost = 0;
    for (int effort = most; effort >= std::min(most, 10); effort -= 5) {
      const std::vector<Region> regions = regions_for(request, effort);
      const double cost = search.cost(regions);
      if (cost != larger_cost) stages.push_back({&search, regions, cost});
      larger_cost = cost;
    }
  }
}

/// The hit as a call, without regard to the GPU or the rest of the tensor.
Call call_of(const Hit& hit, const Search& search, const Request& request) {
  Call call = search.call(*hit.layout, gpus_to_try(request)[0]);
  const std::uint64_t first_block = search.witnesses().locate(draw_of(call)).first_block;
  call.state = {hit.candidate.seed, 4 * (std::max(hit.candidate.block, first_block) - first_block)};
  return call;
}

}  // namespace

Result identify(const io::StoredTensor& stored, const Request& request) {
  detail::require_threads(request.threads);
  const InputTensor tensor(stored);
  const Statistics statistics(tensor);
  if (request.host && request.sharding) {
    refuse("mesh", "expected none for the CPU's generator, whose shards are not searched");
  }
  Result result;
  std::vector<Strides> orders;
  for (const Order& order : orders_of(tensor)) orders.push_back(order.strides);
  const HostSearch on_host(tensor, statistics, orders, request);
  const auto is_found_on_host = [&](int effort) {
    if (!on_host.is_decisive()) return false;
    result.searched_on_host = on_host.regions(effort);
    if (const auto match = on_host.run(result.searched_on_host)) result.matches = {*match};
    return !result.matches.empty();
  };
  if (is_found_on_host(quick_host_effort)) return result;
  if (request.host) {
    if (!on_host.is_decisive()) refuse_as_indecisive(tensor);
    if (!request.seeds || !request.offsets) is_found_on_host(full_host_effort);
    return result;
  }

  const std::vector<Search> likely = searches_for(tensor, statistics, request, true);
  const std::vector<Search> unlikely = searches_for(tensor, statistics, request, false);
  std::vector<Stage> stages;
  add_stages(likely, request, true, stages, result.searched);
  if (!stages.empty()) add_stages(unlikely, request, false, stages, result.searched);
  std::stable_sort(stages.begin(), stages.end(),
                   [](const Stage& a, const Stage& b) { return a.cost < b.cost; });
  if (stages.empty()) refuse_as_indecisive(tensor);
  double total = 0;
  for (const Stage& stage : stages) total += stage.cost;
  double done = 0;
  for (const Stage& stage : stages) {
    const Search& search = *stage.search;
    const auto listen = [&](const std::vector<Hit>& hits, double cost) {
      for (const Hit& hit : hits) {
        result.matches = explain(tensor, request, search, hit);
        if (!result.matches.empty()) return true;
      }
      request.progress("the search", (done += cost) / total);
      // So many witnesses do not agree by chance, so there is no better seed to find.
      const bool is_sure =
          search.witnesses().are_plenty() && !search.witnesses().guess().is_standard;
      if (!hits.empty() && is_sure) result.beginning = call_of(hits[0], search, request);
      return result.beginning.has_value();
    };
    if (search.run(stage.regions, request.threads, listen)) return result;
  }
  is_found_on_host(late_host_effort);
  return result;
}

}  // namespace shardrand::identify
