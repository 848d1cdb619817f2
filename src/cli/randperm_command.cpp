#include <string_view>

#include "commands.hpp"
#include "common_options.hpp"
#include "deliver.hpp"
#include "io/dtypes.hpp"
#include "io/numbers.hpp"
#include "shardrand/cpu.hpp"

namespace shardrand::cli {

void run_randperm(const Options& options) {
  for (const std::string_view name :
       {"mesh", "placements", "rank", "single-device", "slice", "strides"}) {
    if (options.has(name)) refuse(name, "cannot be used with randperm, which sorts a whole tensor");
  }
  const runtime::Backend backend = read_backend(options);
  if (backend.gpu) refuse("backend", "expected cpu for randperm, got ", options.text("backend"));
  const Shape shape = options.get("shape", io::parse_dims);
  if (shape.size() != 1) refuse("shape", "expected one dim for randperm, got ", shape);
  const DType dtype = options.get("dtype", io::parse_dtype, DType::int64);
  if (options.has("host")) return run_host_randperm(options, dtype, shape);
  const State state = read_state(options);
  Generator before(read_profile(options), state);
  Generator after = before;
  skip_randperm(after, dtype, shape[0]);

  const Tensor tensor = tensor_in_memory(dtype, shape, [&](void* out) {
    randperm(Cpu{backend.threads}, before, View(out, dtype, shape));
  });
  check_output(options, tensor);
  runtime::Exactness exactness;
  const bool depends_on_gpu = shape[0] > runtime::smallest_gpu().wave();
  require_gpu_if(depends_on_gpu, options);
  if (depends_on_gpu) exactness.inferred = runtime::inferred_sizes(before.profile().gpu);
  deliver(options, tensor, summarise(state, after, exactness));
}

}  // namespace shardrand::cli
