#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "common_options.hpp"
#include "io/dtypes.hpp"
#include "io/numbers.hpp"
#include "output_file.hpp"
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

/// Prints in large pieces, since a plan can have a million rows.
struct Printer {
  std::string pending;

  void add(std::string_view text) {
    pending += text;
    if (pending.size() > 1 << 16) print(std::exchange(pending, ""));
  }
};

/// It holds only integers, and is printed a row at a time, so that it never has to fit in memory.
void print_json(const Planner& plan, Printer& out) {
  const char* comma = "";
  const auto add_item = [&](const std::string& item) { out.add(std::exchange(comma, ",") + item); };
  const auto begin_array = [&](std::string_view opening) {
    out.add(opening);
    comma = "";
  };
  begin_array(R"({"ranks":[)");
  for (std::int64_t rank = plan.first_rank; rank <= plan.last_rank; ++rank) {
    const Row row = plan.row(rank);
    add_item(fmt::format(R"({{"rank":{},"coordinate":[{}],"local_shape":[{}],)"
                         R"("start_increment":{},"end_increment":{}}})",
                         rank, fmt::join(row.coordinate, ","), fmt::join(row.local_shape, ","),
                         row.start, row.end));
  }
  if (plan.knows_overlaps) {
    begin_array(R"(],"overlaps":[)");
    for (const Overlap& overlap : plan.overlaps) add_item(std::to_string(overlap.rank));
    begin_array(R"(],"collisions":[)");
    constexpr const char* collision = R"({{"rank":{},"other_rank":{},"ops_later":{}}})";
    for (const auto& [rank, same, later] : plan.overlaps) {
      if (same) add_item(fmt::format(collision, rank, *same, 0));
      if (later) add_item(fmt::format(collision, rank, later->rank, later->ops_later));
    }
  }
  out.add("]}\n");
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
  print(out.pending);
}

}  // namespace shardrand::cli
