#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "identify/identify.hpp"
#include "identify/witnesses.hpp"

namespace shardrand::identify {

/// A candidate that gives the witnesses' values.
struct Hit {
  Candidate candidate;
  const Layout* layout;  // one in which it does
};

/// Tries seeds and offsets against one set of witnesses, in every layout and on every GPU.
class Search {
 public:
  Search(Witnesses witnesses, std::vector<Layout> layouts, const std::vector<Gpu>& gpus);

  [[nodiscard]] const Witnesses& witnesses() const { return witnesses_; }
  [[nodiscard]] const std::vector<Layout>& layouts() const { return layouts_; }
  /// With standard parameters.
  [[nodiscard]] Call call(const Layout& layout, const Gpu& gpu, State state = {}) const;

  [[nodiscard]] double candidates(const std::vector<Region>& regions) const;
  /// In units of the time that a candidate takes which fails the first filter.
  [[nodiscard]] double cost(const std::vector<Region>& regions) const;

  /// Called after every few hundredths of a second with their hits and cost. True stops the search.
  using Listener = std::function<bool(const std::vector<Hit>& hits, double cost)>;
  /// Returns whether the listener stopped it.
  bool run(const std::vector<Region>& regions, int threads, const Listener& listener) const;

 private:
  /// Layouts and GPUs whose witnesses come from the same words, but for a number of blocks.
  struct Pass {
    std::vector<WordFilter> filters;
    double cost;
    std::size_t layout;
    std::set<std::uint64_t> first_blocks;

    /// The blocks that their first witnesses have at these offsets, each once.
    [[nodiscard]] std::vector<io::Span> blocks_at(io::Span offsets) const;
  };
  using Passes = std::map<std::vector<Words>, Pass>;
  struct Task;

  [[nodiscard]] std::vector<Hit> hits_of(const std::vector<Task>& tasks, int threads) const;
  [[nodiscard]] double sum(const std::vector<Region>& regions, bool weighted) const;

  Witnesses witnesses_;
  std::vector<Layout> layouts_;
  Passes passes_;
};

}  // namespace shardrand::identify
