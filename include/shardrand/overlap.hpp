#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "shardrand/detail/torch/overlap_search.hpp"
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
  detail::OverlapSearch search(Shard(shape, mesh, placements, 0).end_increment());
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const Shard owner(shape, mesh, placements, static_cast<std::int64_t>(rank));
    std::size_t& stream = stream_of_shard[detail::ShardAccess::offsets(owner).shard_number];
    if (stream == unseen) {
      stream = streams.size();
      streams.push_back({static_cast<std::int64_t>(rank), {}, {}});
      const Draw local = Generator(profile, 0).draw(Uniform{}, dtype, owner, Seeding::dtensor);
      const detail::Plan& plan = detail::plan_of(local);
      search.add(stream, plan.sections().state.offset, plan.reserved_words());
    }
    stream_of_rank[rank] = stream;
  }
  search.run(streams);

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
