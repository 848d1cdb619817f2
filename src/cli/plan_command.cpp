#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "commands.hpp"
#include "common_options.hpp"
#include "io/dtypes.hpp"
#include "io/numbers.hpp"
#include "json_stream.hpp"
#include "printer.hpp"
#include "runtime/exactness.hpp"
#include "shardrand/overlap.hpp"

namespace shardrand::cli {
namespace {

struct Row {
  std::int64_t rank;
  Dims coordinate;
  Shape local_shape;
  std::uint64_t start, end;
};

std::string describe(const Overlap& overlap) {
  std::string text = overlap.same_op ? fmt::format("rank {} in this op", *overlap.same_op) : "";
  if (!overlap.later_op) return text;
  const auto [rank, ops_later] = *overlap.later_op;
  return fmt::format("{}{}rank {}{}", text, text.empty() ? "" : "; ", rank,
                     ops_later == 1 ? " in the next op" : fmt::format(", {} ops later", ops_later));
}

bool are_alike(const Overlap& a, const Overlap& b) {
  return a.rank == b.rank && describe(a) == describe(b);
}

class Planner {
 public:
  explicit Planner(const Options& options)
      : shape_(options.get("shape", io::parse_dims)), sharding_(read_sharding(options)) {
    const Profile profile = read_profile(options);
    const DType dtype = options.get("dtype", io::parse_dtype, DType::float32);
    const Profile smallest{runtime::smallest_gpu(), profile.torch};
    const bool needs_check = !options.has("gpu");
    first_rank = options.get("rank", io::parse_integer, std::int64_t{0});
    static_cast<void>(shard_of(first_rank));
    last_rank = options.has("rank") ? first_rank : ranks() - 1;
    if (sharding_.seeding == Seeding::dtensor) {
      overlaps = find_overlaps(profile, dtype, shape_, sharding_.mesh, sharding_.placements);
      if (needs_check &&
          numel(shard_of(0).local_shape()) * detail::parts_of(dtype) > smallest.gpu.wave()) {
        const auto on_smallest =
            find_overlaps(smallest, dtype, shape_, sharding_.mesh, sharding_.placements);
        knows_overlaps = std::equal(overlaps.begin(), overlaps.end(), on_smallest.begin(),
                                    on_smallest.end(), are_alike);
        // One rank's offsets are the same on every GPU, and are of use without the overlaps.
        require_gpu_if(!knows_overlaps && !options.has("rank"), options);
        if (!knows_overlaps) overlaps.clear();
      }
    } else {
      if (!detail::release_of(profile.torch).counts_true_places) {
        refuse("torch", "expected 2.5 or later, got 2.4, where even unsharded ops can overlap");
      }
      const auto increment_on = [&](const Profile& whose) {
        return Generator(whose, 0).draw(Uniform{}, dtype, shape_).increment();
      };
      whole_increment_ = increment_on(profile);
      require_gpu_if(whole_increment_ != increment_on(smallest), options);
    }
  }

  [[nodiscard]] std::int64_t ranks() const { return sharding_.mesh.ranks(); }

  [[nodiscard]] Row row(std::int64_t rank) const {
    const Shard owner = shard_of(rank);
    const bool tracked = sharding_.seeding == Seeding::dtensor;
    return {rank, sharding_.mesh.coordinate(rank), owner.local_shape(),
            tracked ? owner.start_increment() : 0,
            tracked ? owner.end_increment() : whole_increment_};
  }

  std::int64_t first_rank, last_rank;
  std::vector<Overlap> overlaps;
  bool knows_overlaps = true;

 private:
  [[nodiscard]] Shard shard_of(std::int64_t rank) const {
    return {shape_, sharding_.mesh, sharding_.placements, rank};
  }

  Shape shape_;
  Sharding sharding_;
  std::uint64_t whole_increment_ = 0;
};

/// Reuses the array's memory.
void assign(Json& array, const Dims& dims) {
  array.get_ref<Json::array_t&>().assign(dims.begin(), dims.end());
}

void print_json(const Planner& plan, Printer& out) {
  JsonStream json(out);
  // Each object serves a whole array: making a million of them takes longer than printing them.
  json.begin_array("ranks");
  Json item = {{"rank", 0}, {"coordinate", Json::array()}, {"local_shape", Json::array()}};
  for (std::int64_t rank = plan.first_rank; rank <= plan.last_rank; ++rank) {
    const Row row = plan.row(rank);
    item["rank"] = rank;
    assign(item["coordinate"], row.coordinate);
    assign(item["local_shape"], row.local_shape);
    item["start_increment"] = row.start;
    item["end_increment"] = row.end;
    json.add(item);
  }

  if (!plan.knows_overlaps) return json.finish();
  json.begin_array("overlaps");
  for (const Overlap& overlap : plan.overlaps) json.add(overlap.rank);

  json.begin_array("collisions");
  Json collision;
  const auto add_collision = [&](std::int64_t rank, std::int64_t other, std::uint64_t ops_later) {
    collision["rank"] = rank;
    collision["other_rank"] = other;
    collision["ops_later"] = ops_later;
    json.add(collision);
  };
  for (const auto& [rank, same_op, later_op] : plan.overlaps) {
    if (same_op) add_collision(rank, *same_op, 0);
    if (later_op) add_collision(rank, later_op->rank, later_op->ops_later);
  }
  json.finish();
}

void print_table(const Planner& plan, Printer& out) {
  // The first rank has the largest shape, give or take a digit; the last has the largest numbers.
  const Row last = plan.row(plan.last_rank);
  const auto width = [](std::string_view title, const std::string& widest) {
    return std::max(title.size(), widest.size());
  };
  const std::size_t widths[] = {
      width("rank", std::to_string(last.rank)), width("coordinate", to_string(last.coordinate)),
      width("local shape", to_string(plan.row(plan.first_rank).local_shape)),
      width("start", std::to_string(last.start)), width("end", std::to_string(last.end))};
  const auto line = [&](auto rank, auto coordinate, auto shape, auto start, auto end,
                        const std::string& overlap) {
    out.add(fmt::format("{:>{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}{}{}\n", rank, widths[0], coordinate,
                        widths[1], shape, widths[2], start, widths[3], end, widths[4],
                        overlap.empty() ? "" : "  ", overlap));
  };
  line("rank", "coordinate", "local shape", "start", "end",
       plan.overlaps.empty() ? "" : "same words as");
  auto overlap = plan.overlaps.begin();
  for (std::int64_t rank = plan.first_rank; rank <= plan.last_rank; ++rank) {
    while (overlap != plan.overlaps.end() && overlap->rank < rank) ++overlap;
    const bool collides = overlap != plan.overlaps.end() && overlap->rank == rank;
    const Row row = plan.row(rank);
    line(rank, to_string(row.coordinate), to_string(row.local_shape), row.start, row.end,
         collides ? describe(*overlap) : "");
  }
  if (!plan.knows_overlaps) out.add("\nWhich streams overlap depends on the GPU; give --gpu.\n");
  if (plan.overlaps.empty()) return;
  out.add(
      fmt::format("\nThe streams of {} of {} ranks overlap another shard's, so values repeat.\n"
                  "Single-device seeding (--single-device) avoids this.\n",
                  plan.overlaps.size(), plan.ranks()));
}

}  // namespace

void run_plan(const Options& options) {
  const Planner plan(options);
  Printer out;
  (options.has("json") ? print_json : print_table)(plan, out);
  out.flush();
}

}  // namespace shardrand::cli
