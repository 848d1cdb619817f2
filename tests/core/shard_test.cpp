#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "cases.hpp"
#include "helpers.hpp"
#include "io/placements.hpp"
#include "shardrand/overlap.hpp"

namespace {

namespace sr = shardrand;
using oracle::Sizes;
using sr::DType;
using sr::Seeding;

const sr::Gpu a100 = sr::Gpu::named("a100");

cases::Sharding sharding(const Sizes& mesh, const std::string& placements) {
  return {mesh, sr::io::parse_placements("placements", placements)};
}

Sizes starts_of(const Sizes& shape, const cases::Sharding& layout) {
  Sizes starts;
  for (std::int64_t rank = 0; rank < oracle::product(layout.mesh); ++rank) {
    starts.push_back(static_cast<std::int64_t>(layout.shard(shape, rank).start_increment()));
  }
  return starts;
}

std::vector<sr::Overlap> overlaps_of(const Sizes& shape, const cases::Sharding& layout,
                                     const sr::Gpu& gpu = a100) {
  return sr::find_overlaps(gpu, DType::float32, shape, sr::Mesh(sr::Shape(layout.mesh)),
                           layout.placements);
}

/// Like "1=2 3>0": rank 1 collides with rank 2, and rank 3 with the next op's rank 0.
std::string describe(const std::vector<sr::Overlap>& overlaps) {
  std::string text;
  for (const auto& [rank, same_op, later_op] : overlaps) {
    text += (text.empty() ? "" : " ") + std::to_string(rank);
    if (same_op) text += "=" + std::to_string(*same_op);
    if (later_op) text += std::string(later_op->ops_later, '>') + std::to_string(later_op->rank);
  }
  return text;
}

TEST(Shard, EqualsPyTorch) {
  for (const auto& row : read_table("tables/dtensor.txt")) {
    SCOPED_TRACE(row[0] + " on " + row[1] + " as " + row[2] + " at " + row[3]);
    const auto shape = split_words<std::int64_t>(row[0]);
    const cases::Sharding layout = sharding(split_words<std::int64_t>(row[1]), row[2]);
    const auto coordinate = split_words<std::int64_t>(row[3]);
    const std::int64_t rank = std::inner_product(
        coordinate.begin(), coordinate.end(), oracle::row_major_strides(layout.mesh).begin(), 0LL);
    const sr::Shard owner = layout.shard(shape, rank);
    ASSERT_EQ(sr::Mesh(sr::Shape(layout.mesh)).coordinate(rank), sr::Dims(coordinate));
    ASSERT_EQ((std::vector{owner.start_increment(), owner.end_increment()}),
              split_words<std::uint64_t>(row[4]));
    const auto by_oracle = oracle::owned_indices(shape, layout.mesh, layout.placements, rank);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const auto dim = static_cast<int>(i);
      Sizes owned;
      for (std::int64_t at = 0; at < owner.local_shape()[dim]; ++at) {
        owned.push_back(owner.global_index(dim, at));
      }
      ASSERT_EQ(owned, split_words<std::int64_t>(row[5 + i]));
      ASSERT_EQ(owned, by_oracle[i]);
      ASSERT_EQ(owner.global_offset()[dim], owned.empty() ? shape[i] : owned[0]);
    }
  }
}

TEST(Shard, SeedingDecidesWhetherValuesDependOnTheLayout) {
  const double whole[] = {0.3990, 0.5167, 0.0249, 0.9401};
  for (std::int64_t rank = 0; rank < 4; ++rank) {
    const auto draw = [&](Seeding seeding) {
      return sr::Generator(a100, 0).draw(sr::Uniform{}, DType::float32,
                                         {{4}, {4}, {sr::shard(0)}, rank}, seeding);
    };
    EXPECT_TRUE(prints_as(draw(Seeding::single_device), {whole[rank]}));
    EXPECT_TRUE(prints_as(draw(Seeding::dtensor), {rank == 0 ? 0.3990 : 0.9722}));
  }
}

TEST(Shard, EmptyRanksAdvanceWithTheOthers) {
  const cases::Sharding rows = sharding({4}, "S0");
  EXPECT_EQ(starts_of({5}, rows), (Sizes{0, 4, 4, 8}));
  for (std::int64_t rank = 0; rank < 4; ++rank) {
    sr::Generator generator(a100, 0);
    EXPECT_EQ(generator.draw(sr::Uniform{}, DType::float32, rows.shard({5}, rank), Seeding::dtensor)
                  .numel(),
              (Sizes{2, 2, 1, 0})[static_cast<std::size_t>(rank)]);
    EXPECT_EQ(generator.offset(), 8U);
  }
}

TEST(Shard, ASecondOpDiffers) {
  const cases::Sharding grid = sharding({2, 2}, "S0,S1");
  EXPECT_EQ(starts_of({8, 16}, grid), (Sizes{0, 32, 64, 96}));
  sr::Generator generator(a100, 0);
  const auto next = [&] {
    return values_of(
        generator.draw(sr::Uniform{}, DType::float32, grid.shard({8, 16}, 1), Seeding::dtensor));
  };
  EXPECT_NE(next(), next());
  EXPECT_EQ(generator.offset(), 256U);
}

TEST(Shard, RefusesBadLayouts) {
  EXPECT_REFUSED(sharding({2, 2}, "S0,R").shard({4}, 4), "rank", "0 to 3");
  EXPECT_REFUSED(sharding({2}, "S0").shard({4}, -1), "rank");
  EXPECT_REFUSED(sharding({2, 2}, "S0").shard({4}, 0), "placements", "(2, 2)");
  EXPECT_REFUSED(sharding({2}, "S1").shard({4}, 0), "placements", "S1");
  EXPECT_REFUSED(sharding({2}, "S-2").shard({4}, 0), "placements");
  EXPECT_REFUSED(sharding({2}, "SS0:0").shard({4}, 0), "placements", "split factor");
  EXPECT_REFUSED(sharding({0}, "S0").shard({4}, 0), "mesh");
  EXPECT_REFUSED(sharding({1024, 1025}, "R,R").shard({4}, 0), "mesh", "1048576");
  EXPECT_REFUSED(sharding({1 << 19, 2}, "S0,S0").shard({1LL << 60}, 999), "shape", "2^64");
  EXPECT_REFUSED(sharding({2}, "S0").shard({4}, 0).global_index(0, 2), "index");
  EXPECT_EQ(sharding({2}, "S-1").shard({4, 6}, 0).local_shape(), (sr::Shape{4, 3}));

  const sr::Shard owner = sharding({2}, "S0").shard({400}, 0);
  sr::Generator old({a100, sr::Torch{2, 9}}, 0);
  EXPECT_REFUSED(old.draw(sr::Uniform{}, DType::float32, owner, Seeding::dtensor), "torch", "2.9");
  EXPECT_NO_THROW(old.draw(sr::Uniform{}, DType::float32, owner, Seeding::single_device));
  sr::Generator late(a100, sr::State{0, UINT64_MAX - 99});
  EXPECT_REFUSED(late.draw(sr::Uniform{}, DType::float32, owner, Seeding::dtensor), "offset");
  EXPECT_EQ(late.offset(), UINT64_MAX - 99);
}

TEST(Overlaps, OfWellKnownLayouts) {
  EXPECT_EQ(starts_of({4}, sharding({4}, "S0")), (Sizes{0, 4, 4, 4}));
  EXPECT_EQ(describe(overlaps_of({4}, sharding({4}, "S0"))), "1=2>0 2=1>0 3=1>0");
  EXPECT_EQ(starts_of({5, 5}, sharding({2, 2}, "S0,S1")), (Sizes{0, 12, 20, 28}));
  EXPECT_EQ(describe(overlaps_of({5, 5}, sharding({2, 2}, "S0,S1"))), "3>0");
  EXPECT_EQ(starts_of({8, 8}, sharding({2, 2}, "S0,S0")), (Sizes{0, 32, 64, 96}));
  EXPECT_EQ(describe(overlaps_of({8, 8}, sharding({2, 2}, "S0,S0"))), "2>0 3>1");
  EXPECT_EQ(describe(overlaps_of({4096, 4096}, sharding({4, 2}, "SS0:2,S0"))),
            "2>0 3>1 4>2 5>3 6>4 7>5");
  EXPECT_EQ(describe(overlaps_of({64, 64}, sharding({3, 4}, "R,S0"))), "");
  EXPECT_EQ(describe(overlaps_of({0}, sharding({4}, "S0"))), "");
}

TEST(Overlaps, RepeatRealValues) {
  const cases::Sharding layout = sharding({4, 2}, "SS0:2,S0");
  const auto layer = [&](std::int64_t rank, int number) {
    sr::Generator generator(a100, 0);
    const sr::Shard owner = layout.shard({64, 64}, rank);
    if (number == 1) generator.draw(sr::Normal{}, DType::float32, owner, Seeding::dtensor);
    return values_of(generator.draw(sr::Normal{}, DType::float32, owner, Seeding::dtensor));
  };
  EXPECT_EQ(layer(5, 0), layer(3, 1));
}

TEST(Overlaps, AreExactlyTheSharedBlocks) {
  const sr::Gpu tiny = sr::Gpu::named("nvidia:1:256");
  cases::Dice dice(1);
  int collisions = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const Sizes shape = dice.shape(dice.one_in(2) ? 40 : 6000);
    const cases::Sharding layout = dice.sharding(shape);
    SCOPED_TRACE(to_string(sr::Shape(shape)) + " " + layout.describe());
    const std::int64_t ranks = oracle::product(layout.mesh);
    const std::uint64_t period = layout.shard(shape, 0).end_increment() / 4;

    std::map<std::int64_t, std::set<std::uint64_t>> blocks;  // of subsequence 0
    std::map<std::int64_t, std::vector<Sizes>> owned;
    for (std::int64_t rank = 0; rank < ranks; ++rank) {
      owned[rank] = oracle::owned_indices(shape, layout.mesh, layout.placements, rank);
      const auto size = static_cast<std::int64_t>(oracle::gather(shape, owned[rank]).size());
      const oracle::Op local{
          {size}, {1}, 4, 4, 4, 256, layout.shard(shape, rank).start_increment()};
      for (const auto& source : oracle::run_distribution(local).sources)
        blocks[rank].insert(source.block);
    }
    const auto meet = [&](std::int64_t rank, std::int64_t other, std::uint64_t ops_later) {
      return (ops_later > 0 || owned[rank] != owned[other]) &&
             std::any_of(blocks[other].begin(), blocks[other].end(), [&](std::uint64_t block) {
               return blocks[rank].count(block + ops_later * period) > 0;
             });
    };

    std::map<std::int64_t, sr::Overlap> found;
    for (const sr::Overlap& overlap : overlaps_of(shape, layout, tiny))
      found[overlap.rank] = overlap;
    for (std::int64_t rank = 0; rank < ranks; ++rank) {
      bool in_same_op = false;
      bool in_later_op = false;
      for (std::int64_t other = 0; other < ranks; ++other) {
        in_same_op = in_same_op || meet(rank, other, 0);
        for (std::uint64_t ops = 1; ops < 30; ++ops)
          in_later_op = in_later_op || meet(rank, other, ops);
      }
      const auto& [unused, same_op, later_op] = found[rank];
      ASSERT_EQ(same_op && meet(rank, *same_op, 0), in_same_op) << rank;
      ASSERT_EQ(later_op && meet(rank, later_op->rank, later_op->ops_later), in_later_op) << rank;
      ASSERT_EQ(same_op || later_op, in_same_op || in_later_op) << rank;
      collisions += static_cast<int>(in_same_op) + static_cast<int>(in_later_op);
    }
  }
  EXPECT_GT(collisions, 100);
}

}  // namespace
