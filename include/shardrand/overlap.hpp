#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "shardrand/generator.hpp"

namespace shardrand {

/// A rank that reuses Philox words under DTensor seeding, with one example of each kind of reuse.
/// `Seeding::single_device` avoids these.
struct Overlap {
  struct Later {
    std::int64_t rank;
    std::uint64_t ops_later;  ///< 1 for the very next op.
  };

  std::int64_t rank = 0;
  std::optional<std::int64_t> same_op;  ///< A rank that holds another shard of this tensor.
  std::optional<Later> later_op;        ///< A rank of a later tensor that is laid out alike.
};

namespace detail {

/// Every launch uses subsequence 0, so two streams share words exactly when their offsets do. Each
/// op starts one `period` after the last; on a circle of that length a stream meets those of its
/// own lap in the same op, and those `k` laps behind it `k` ops later.
class OverlapSweep {
 public:
  explicit OverlapSweep(Index period) : period_(period) {}

  void add(std::size_t stream, Index offset, Index length) {
    while (length > 0) {
      const Index angle = offset % period_;
      const Index taken = lesser(length, period_ - angle);
      events_.emplace_back(angle, true, Arc{offset / period_, stream});
      events_.emplace_back(angle + taken, false, Arc{offset / period_, stream});
      offset += taken;
      length -= taken;
    }
  }

  /// Completes `streams`, whose ranks are set.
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

  static void meet_later(Overlap& stream, std::int64_t rank, Index ops_later) {
    if (!stream.later_op) stream.later_op = Overlap::Later{rank, ops_later};
  }

  Index period_;
  std::vector<std::tuple<Index, bool, Arc>> events_;  // closing sorts before opening
  std::set<Arc> open_;
  std::set<Arc> unmet_later_;
};

}  // namespace detail

/// The ranks, in order, whose streams collide when DTensor runs `rand` or `randn` on this layout.
/// Replicas of one shard do not count as colliding with each other.
[[nodiscard]] inline std::vector<Overlap> find_overlaps(const Profile& profile, DType dtype,
                                                        const Shape& shape, const Mesh& mesh,
                                                        const std::vector<Placement>& placements) {
  constexpr std::size_t unseen = SIZE_MAX;
  const auto ranks = static_cast<std::size_t>(mesh.ranks());
  std::vector<std::size_t> stream_of_shard(ranks, unseen);
  std::vector<std::size_t> stream_of_rank(ranks);
  std::vector<Overlap> streams;
  detail::OverlapSweep sweep(Shard(shape, mesh, placements, 0).end_increment());
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const Shard owner(shape, mesh, placements, static_cast<std::int64_t>(rank));
    std::size_t& stream = stream_of_shard[detail::ShardAccess::number(owner)];
    if (stream == unseen) {
      stream = streams.size();
      streams.push_back({static_cast<std::int64_t>(rank), {}, {}});
      const Draw local = Generator(profile, 0).draw(Uniform{}, dtype, owner, Seeding::dtensor);
      const detail::Plan& plan = detail::DrawAccess::plan(local);
      sweep.add(stream, plan.layout.origin.offset, plan.reach);
    }
    stream_of_rank[rank] = stream;
  }
  sweep.run(streams);

  std::vector<Overlap> overlaps;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const Overlap& stream = streams[stream_of_rank[rank]];
    if (stream.same_op || stream.later_op) {
      overlaps.push_back({static_cast<std::int64_t>(rank), stream.same_op, stream.later_op});
    }
  }
  return overlaps;
}

}  // namespace shardrand
