// The drawing commands under --host.
#include "shardrand/host.hpp"

#include "commands.hpp"
#include "common_options.hpp"
#include "deliver.hpp"
#include "drawing.hpp"
#include "io/dtypes.hpp"
#include "io/numbers.hpp"
#include "io/state_input.hpp"

namespace shardrand::cli {
namespace {

/// The generator that the options describe, and the back end that computes its values.
class Host {
 public:
  explicit Host(const Options& options)
      : cpu(read_cpu(options)),
        offset(options.get("offset", io::parse_unsigned, std::uint64_t{0})),
        generator({options.get("host", parse_host), read_profile(options).torch},
                  read_start(options)),
        options_(options) {
    generator.discard(offset);
  }

  /// `words` is how many the op took. A saved state does not say how far it lies from its seed.
  [[nodiscard]] Json summarise(std::uint64_t words,
                               std::optional<std::string_view> tolerance) const {
    const bool is_seeded = !options_.has("state");
    return {{"seed", generator.state().seed()},
            {"offset", is_seeded ? Json(offset) : Json()},
            {"next_offset", is_seeded ? Json(detail::advanced(offset, words)) : Json()},
            {"host", to_string(generator.profile().cpu)},
            {"torch", to_string(generator.profile().torch)},
            {"tolerance", or_null(tolerance)}};
  }

  Cpu cpu;
  std::uint64_t offset;
  HostGenerator generator;

 private:
  static Cpu read_cpu(const Options& options) {
    options.exclude("host", {"gpu", "math", "key", "fold-in", "device"},
                    "that is not for the CPU's generator");
    const runtime::Backend backend = read_backend(options);
    if (backend.gpu) refuse("backend", "expected cpu with --host, got ", options.text("backend"));
    return {backend.threads};
  }

  static HostState read_start(const Options& options) {
    if (!options.has("state")) return HostState(read_state(options).seed);
    options.exclude("state", {"seed", "offset"}, "the state holds both");
    return io::choose_host_state(io::state_entries(options.text("state"), options.archive_reader()),
                                 read_choice(options));
  }

  const Options& options_;
};

}  // namespace

void run_host_distribution(const runtime::DistributionRow& row, const Options& options) {
  Host host(options);
  const Op op = read_op(row, options);
  if (op.owner && op.seeding != Seeding::single_device) {
    refuse("single-device", "is required with --host, whose shards are parts of the whole tensor");
  }
  HostDraw whole = op.distribution->draw(host.generator, op.dtype, op.shape, op.strides);
  if (op.owner) whole = whole.shard(*op.owner);
  const io::Subscript subscript = read_subscript(options, whole.shape());
  const HostDraw draw = whole.slice(subscript.ranges);
  const Tensor tensor = tensor_of(
      draw, subscript, [&](const HostDraw& part, const View& out) { fill(host.cpu, part, out); });
  check_output(options, tensor);
  deliver(options, tensor, host.summarise(draw.increment(), runtime::tolerance_of(draw)));
}

void run_host_randperm(const Options& options, DType dtype, const Shape& shape) {
  Host host(options);
  const std::uint64_t words = detail::host::words_of_permutation(dtype, shape);
  const Tensor tensor = tensor_in_memory(dtype, shape, [&](void* out) {
    randperm(host.cpu, host.generator, View(out, dtype, shape));
  });
  check_output(options, tensor);
  deliver(options, tensor, host.summarise(words, std::nullopt));
}

}  // namespace shardrand::cli
