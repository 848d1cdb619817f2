#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "shardrand/detail/base/integer.hpp"

namespace shardrand::detail {

/// Every op uses subsequence 0, so two streams share words exactly when their offsets do. Each
/// op starts one `period` after the last; on a circle of that length a stream meets those of its
/// own lap in the same op, and those `k` laps behind it `k` ops later.
class OverlapSearch {
 public:
  explicit OverlapSearch(Index period) : period_(period) {}

  void add(std::size_t stream, Index offset, Index length) {
    while (length > 0) {
      const Index angle = offset % period_;
      const Index taken = minimum(length, period_ - angle);
      events_.emplace_back(angle, true, Arc{offset / period_, stream});
      events_.emplace_back(angle + taken, false, Arc{offset / period_, stream});
      offset += taken;
      length -= taken;
    }
  }

  /// Completes `streams`, whose ranks are set.
  template <class Overlap>
  void run(std::vector<Overlap>& streams) {
    std::sort(events_.begin(), events_.end());
    for (const auto& [angle, opens, arc] : events_) {
      if (opens) {
        open(arc, streams);
      } else {
        open_.erase(arc);
        unmet_later_.erase(arc);
      }
    }
  }

 private:
  using Arc = std::pair<Index, std::size_t>;  // lap, stream

  template <class Overlap>
  void open(const Arc& arc, std::vector<Overlap>& streams) {
    const auto [lap, stream] = arc;
    Overlap& own = streams[stream];
    const auto same_lap = open_.lower_bound({lap, 0});
    if (same_lap != open_.end() && same_lap->first == lap) {
      // Any further arcs of this lap have met that one already.
      Overlap& other = streams[same_lap->second];
      if (!own.same_op) own.same_op = other.rank;
      if (!other.same_op) other.same_op = own.rank;
    }
    if (same_lap == open_.begin()) {
      unmet_later_.insert(arc);
    } else {
      const auto [earlier_lap, earlier] = *std::prev(same_lap);
      meet_later(own, streams[earlier].rank, lap - earlier_lap);
    }
    for (auto ahead = unmet_later_.lower_bound({lap + 1, 0}); ahead != unmet_later_.end();
         ahead = unmet_later_.erase(ahead)) {
      meet_later(streams[ahead->second], own.rank, ahead->first - lap);
    }
    open_.insert(arc);
  }

  template <class Overlap>
  static void meet_later(Overlap& stream, std::int64_t rank, Index ops_later) {
    if (!stream.later_op) stream.later_op = typename Overlap::Later{rank, ops_later};
  }

  Index period_;
  std::vector<std::tuple<Index, bool, Arc>> events_;  // closing sorts before opening
  std::set<Arc> open_;
  std::set<Arc> unmet_later_;
};

}  // namespace shardrand::detail
