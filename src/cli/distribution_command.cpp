#include <utility>
#include <vector>

#include "commands.hpp"
#include "common_options.hpp"
#include "deliver.hpp"
#include "drawing.hpp"
#include "io/subscript.hpp"
#include "runtime/gpu_runtime.hpp"

namespace shardrand::cli {
namespace {

/// `draw` is what the subscript leaves.
Tensor tensor_of(const Draw& draw, const io::Subscript& subscript,
                 const runtime::Backend& backend) {
  std::vector<std::int64_t> shape;
  shape.reserve(subscript.kept_dims.size());
  for (const int dim : subscript.kept_dims) shape.push_back(draw.shape()[dim]);

  return {draw.dtype(), shape, [=](const std::vector<Range>& box, void* out) {
            std::vector<Range> ranges(subscript.ranges.size());
            for (std::size_t i = 0; i < box.size(); ++i) {
              ranges[static_cast<std::size_t>(subscript.kept_dims[i])] = box[i];
            }
            const Draw part = draw.slice(ranges);
            run_to_host(backend, detail::plan_of(part), {out, part.dtype(), part.shape()});
          }};
}

Json summarise_keys(const io::Keys& batch, std::optional<std::string_view> tolerance) {
  if (batch.shape.size() > 0)
    return {{"key_shape", batch.shape}, {"tolerance", or_null(tolerance)}};
  const Key key = batch.keys[0];
  return {{"seed", key.seed},
          {"offset", key.offset},
          {"next_offset", key.offset},
          {"tolerance", or_null(tolerance)}};
}

}  // namespace

void run_distribution(const runtime::DistributionRow& row, const Options& options) {
  check_key_options(options);
  const Op op = read_op(row, options);
  const Profile profile = read_profile(options);
  const runtime::Backend backend = read_backend(options);
  const bool is_keyed = options.has("key");
  const io::Keys batch = is_keyed ? read_keys_for_backend(options) : io::Keys{};
  const State state = is_keyed ? State{} : read_state(options);
  Generator generator(profile, state);
  const Draw whole =
      is_keyed ? draw_from(batch, op) : draw_from(generator, op, read_strides(options, op));
  const io::Subscript subscript = io::parse_subscript(
      "slice", options.has("slice") ? options.text("slice") : "", whole.shape());
  const Draw draw = whole.slice(subscript.ranges);
  const Tensor tensor = tensor_of(draw, subscript, backend);
  check_output(options, tensor);

  bool depends_on_gpu = runtime::depends_on_gpu_size(detail::plan_of(draw));
  if (!is_keyed && (options.has("json") || options.has("dry-run"))) {
    // A summary also shows the next offset, which the whole op decides.
    Generator smallest({runtime::smallest_gpu(), profile.torch}, 0);
    depends_on_gpu |=
        draw_from(smallest, op, read_strides(options, op)).increment() != whole.increment();
  }
  require_gpu_if(depends_on_gpu, options);
  runtime::Exactness exactness{runtime::tolerance_of(draw, profile, backend.gpu), {}};
  if (depends_on_gpu) exactness.inferred = runtime::inferred_sizes(profile.gpu);

  if (backend.gpu && !options.has("dry-run")) {
    // A back end that cannot run says so before any output.
    static_cast<void>(runtime::gpu_runtime(*backend.gpu).gpu(runtime::Backend::current_device));
  }
  deliver(options, tensor,
          is_keyed ? summarise_keys(batch, exactness.tolerance)
                   : summarise(state, generator, exactness));
}

}  // namespace shardrand::cli
