#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/key_input.hpp"
#include "io/subscript.hpp"
#include "options.hpp"
#include "runtime/distribution_table.hpp"
#include "shardrand/fill.hpp"

// From a distribution's options to its draw.
namespace shardrand::cli {

/// The op that the options describe, apart from where its words come from.
struct Op {
  std::unique_ptr<runtime::Distribution> distribution;
  DType dtype;
  Shape shape;
  Strides strides;
  std::optional<Shard> owner = std::nullopt;
  Seeding seeding = Seeding::single_device;
};

void check_key_options(const Options& options);
Op read_op(const runtime::DistributionRow& row, const Options& options);
io::Subscript read_subscript(const Options& options, const Shape& shape);

/// The row of a subcommand, such as "randn".
const runtime::DistributionRow& row_of_command(std::string_view subject, std::string_view command);

/// A subcommand that draws. The cases of `bench` and `verify` are written as such commands, so that
/// each says how to repeat it.
class Drawing {
 public:
  /// `command` is like "randn --shape 4", and its options take the place of those in `others`.
  explicit Drawing(std::string_view command, const Options& others = {});
  Drawing(const runtime::DistributionRow& row, const Options& options);

  [[nodiscard]] const runtime::DistributionRow& row() const { return *row_; }
  [[nodiscard]] const Op& op() const { return *op_; }
  [[nodiscard]] bool is_keyed() const { return keys_ != nullptr; }
  [[nodiscard]] const io::Keys& keys() const { return *keys_; }
  [[nodiscard]] const io::Subscript& subscript() const { return subscript_; }
  /// As it stands before the op.
  [[nodiscard]] const Generator& generator() const { return generator_; }

  /// What --slice or --mesh leaves of the op. A keyed one leaves the generator alone.
  Draw next(Generator& generator) const;
  [[nodiscard]] Draw first() const;

 private:
  Draw whole(Generator& generator) const;

  const runtime::DistributionRow* row_;
  std::shared_ptr<const Op> op_;
  std::shared_ptr<const io::Keys> keys_;
  Generator generator_;
  io::Subscript subscript_;
  bool is_sliced_;
};

/// Memory for a draw, without gaps and in the draw's own order of dims.
inline View dense_view(void* data, const Draw& draw) {
  return {data, draw.dtype(), draw.shape(), detail::dense_strides(draw.shape(), draw.strides())};
}

inline std::size_t bytes_of(const Draw& draw) {
  return static_cast<std::size_t>(draw.numel()) * size_of(draw.dtype());
}

}  // namespace shardrand::cli
