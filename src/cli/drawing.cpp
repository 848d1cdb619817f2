#include "drawing.hpp"

#include "common_options.hpp"
#include "io/dtypes.hpp"
#include "io/numbers.hpp"
#include "io/subscript.hpp"
#include "io/text.hpp"
#include "parameter_options.hpp"

namespace shardrand::cli {
namespace {

/// Each option is a name with dashes, then a value unless it is a flag.
Options with_options_of(std::string_view command, Options options) {
  std::string name;
  for (const std::string_view word : io::split_at(command, " ")) {
    if (word.rfind("--", 0) == 0) {
      const std::size_t equals = word.find('=');
      name = word.substr(0, equals).substr(2);
      options.set(name, std::string(equals == word.npos ? "" : word.substr(equals + 1)));
    } else if (!name.empty() && !word.empty()) {
      options.set(name, std::string(word));
    }
  }
  return options;
}

io::Keys read_keys_for_backend(const Options& options) {
  io::Keys batch = read_keys(options);
  if (batch.shape.size() > 0 && read_backend(options).gpu) {
    refuse("backend", "expected cpu for a file of keys, got ", options.text("backend"));
  }
  return batch;
}

}  // namespace

void check_key_options(const Options& options) {
  options.require_for("key", {"fold-in"});
  options.exclude("key", {"seed", "offset", "state"}, "a key takes the generator's place");
  options.exclude("key", {"strides"}, "a key's values do not depend on strides");
}

io::Subscript read_subscript(const Options& options, const Shape& shape) {
  return io::parse_subscript("slice", options.has("slice") ? options.text("slice") : "", shape);
}

Op read_op(const runtime::DistributionRow& row, const Options& options) {
  options.require_for("mesh", {"placements", "rank", "single-device"});
  options.exclude("mesh", {"slice"}, "both choose a part of the whole tensor");
  Op op{read_distribution(row, options),
        options.get("dtype", io::parse_dtype,
                    options.has("key") ? row.default_keyed_dtype() : row.default_dtype),
        options.get("shape", io::parse_dims),
        {}};
  op.strides = options.get("strides", io::parse_dims, contiguous_strides(op.shape));
  if (options.has("mesh")) {
    const Sharding sharding = read_sharding(options);
    op.owner.emplace(op.shape, sharding.mesh, sharding.placements,
                     options.get("rank", io::parse_integer));
    op.seeding = sharding.seeding;
  }
  return op;
}

const runtime::DistributionRow& row_of_command(std::string_view subject, std::string_view command) {
  std::string known;
  for (const runtime::DistributionRow& row : runtime::distribution_table()) {
    if (row.command == command) return row;
    known += (known.empty() ? "one of " : ", ") + std::string(row.command);
  }
  io::expected(subject, known, command);
}

Drawing::Drawing(std::string_view command, const Options& others)
    : Drawing(row_of_command("sampler", command.substr(0, command.find(' '))),
              with_options_of(command, others)) {}

Drawing::Drawing(const runtime::DistributionRow& row, const Options& options)
    : row_(&row),
      op_(std::make_shared<Op>(read_op(row, options))),
      keys_(options.has("key") ? std::make_shared<io::Keys>(read_keys_for_backend(options))
                               : nullptr),
      generator_(read_profile(options), keys_ ? State{} : read_state(options)),
      is_sliced_(options.has("slice")) {
  Generator generator = generator_;
  subscript_ = read_subscript(options, whole(generator).shape());
}

Draw Drawing::whole(Generator& generator) const {
  const auto& [distribution, dtype, shape, strides, owner, seeding] = *op_;
  if (keys_) {
    const Draw draw = distribution->draw({keys_->keys.data(), keys_->shape}, dtype, shape);
    return owner ? draw.shard(*owner) : draw;
  }
  return owner ? distribution->draw(generator, dtype, *owner, seeding, strides)
               : distribution->draw(generator, dtype, shape, strides);
}

Draw Drawing::next(Generator& generator) const {
  return is_sliced_ ? whole(generator).slice(subscript_.ranges) : whole(generator);
}

Draw Drawing::first() const {
  Generator generator = generator_;
  return next(generator);
}

}  // namespace shardrand::cli
