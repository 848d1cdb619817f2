#include <algorithm>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "common_options.hpp"
#include "deliver.hpp"
#include "io/numbers.hpp"

namespace shardrand::cli {
namespace {

Json list_keys(const io::Keys& batch) {
  Json pairs = Json::array();
  for (const Key& key : batch.keys) pairs.push_back({key.seed, key.offset});
  return {{"keys", std::move(pairs)}};
}

}  // namespace

void run_key(const Options& options) {
  io::Keys batch = read_keys(options);
  std::vector<std::int64_t> shape(batch.shape.begin(), batch.shape.end());
  if (options.has("split")) {
    constexpr std::int64_t max_keys = 1 << 20;
    const std::int64_t count = options.get("split", io::parse_integer);
    if (count > max_keys / std::max<std::int64_t>(numel(batch.shape), 1)) {
      refuse("split", "expected at most ", max_keys, " keys in all, got ", count, " for each");
    }
    batch.keys = split(batch.keys, count);
    shape.insert(shape.begin(), count);
  }
  shape.push_back(2);
  const Tensor tensor = tensor_in_memory(DType::uint64, shape, [&](void* out) {
    std::copy(batch.keys.begin(), batch.keys.end(), static_cast<Key*>(out));
  });
  check_output(options, tensor);
  deliver(options, tensor, options.has("json") ? list_keys(batch) : Json::object());
}

}  // namespace shardrand::cli
