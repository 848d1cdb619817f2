#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "cpu/simd/on_target.hpp"
#include "harness.hpp"
#include "identify/identify.hpp"
#include "shardrand/cpu.hpp"

namespace bench {
namespace {

namespace sr = shardrand;
namespace id = sr::identify;

constexpr std::int64_t candidates = 1 << 26;

/// A whole call of `identify` that finds nothing. Its items are the candidates.
template <class Distribution>
void add_search(const std::string& name, const Distribution& distribution, std::int64_t target) {
  const sr::Shape shape{4, 64, 64};
  std::vector<float> values(static_cast<std::size_t>(numel(shape)));
  sr::Generator generator(sr::Gpu::named("h100-sxm"), -1);
  fill(sr::Cpu{}, generator, distribution, sr::View{values, shape});
  const sr::io::StoredTensor tensor{sr::DType::float32, shape, contiguous_strides(shape),
                                    [values](std::int64_t first, std::int64_t count, void* out) {
                                      std::memcpy(out, values.data() + first,
                                                  static_cast<std::size_t>(count) * sizeof(float));
                                    }};
  constexpr std::uint64_t last = candidates - 1;
  for (const bool by_seeds : {true, false}) {
    id::Request request;
    request.seeds = {0, by_seeds ? last : 0};
    request.offsets = {0, by_seeds ? 0 : 4 * last};
    request.gpu = generator.profile().gpu;
    request.threads = 1;
    add({target == 0 ? "identify" : "identify-avx2", name + (by_seeds ? "-seeds" : "-offsets"),
         sr::DType::float32, candidates},
        [=] {
          return [=, chosen = std::make_shared<OnTarget>(target)](void* /*out*/) {
            id::identify(tensor, request);
          };
        });
  }
}

}  // namespace

void add_identify_cases() {
  std::vector<std::int64_t> targets{0};
  if (runnable_targets()[0] == HWY_AVX3) targets.push_back(HWY_AVX2);
  for (const std::int64_t target : targets) {
    add_search("rand", sr::Uniform{-0.1, 0.1}, target);
    add_search("randn", sr::Normal{0, 0.02}, target);
  }
}

}  // namespace bench
