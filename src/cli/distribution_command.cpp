#include "commands.hpp"
#include "common_options.hpp"
#include "deliver.hpp"
#include "drawing.hpp"
#include "runtime/gpu_runtime.hpp"

namespace shardrand::cli {
namespace {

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
  if (options.has("host")) return run_host_distribution(row, options);
  check_key_options(options);
  const Drawing drawing(row, options);
  const runtime::Backend backend = read_backend(options);
  Generator generator = drawing.generator();
  const Profile profile = generator.profile();
  const bool is_keyed = drawing.is_keyed();
  const Draw draw = drawing.next(generator);
  const Tensor tensor = tensor_of(
      draw, drawing.subscript(),
      [&](const Draw& part, const View& out) { run_to_host(backend, detail::plan_of(part), out); });
  check_output(options, tensor);

  bool depends_on_gpu = runtime::depends_on_gpu_size(detail::plan_of(draw));
  if (!is_keyed && (options.has("json") || options.has("dry-run"))) {
    // A summary also shows the next offset, which the whole op decides.
    Generator smallest({runtime::smallest_gpu(), profile.torch}, 0);
    depends_on_gpu |= drawing.next(smallest).increment() != draw.increment();
  }
  require_gpu_if(depends_on_gpu, options);
  runtime::Exactness exactness{runtime::tolerance_of(draw, profile, backend.gpu), {}};
  if (depends_on_gpu) exactness.inferred = runtime::inferred_sizes(profile.gpu);

  if (backend.gpu && !options.has("dry-run")) {
    // A back end that cannot run says so before any output.
    static_cast<void>(runtime::gpu_runtime(*backend.gpu).gpu(runtime::Backend::current_device));
  }
  deliver(options, tensor,
          is_keyed ? summarise_keys(drawing.keys(), exactness.tolerance)
                   : summarise(drawing.generator().state(), generator, exactness));
}

}  // namespace shardrand::cli
