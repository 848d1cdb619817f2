#include <algorithm>
#include <cstdint>
#include <vector>

#include "bindings.hpp"
#include "interrupts.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/detail/values/cuda_math.hpp"
#include "target.hpp"

namespace shardrand::python {
namespace {

template <class Source, class... Options>
void sample(Source&& source, const Input& weights, const Target& out, int threads,
            Options... options) {
  // A sample costs about as much as this many weights.
  constexpr std::int64_t cost_of_a_sample = 16;
  run_interruptibly(numel(weights.view.shape()) + cost_of_a_sample * numel(out.view.shape()), [&] {
    multinomial(Cpu{threads}, std::forward<Source>(source), weights.view, out.view, options...);
  });
}

}  // namespace

void bind_tensor_ops(nb::module_& module) {
  using KeyRows = nb::ndarray<const std::uint64_t, nb::shape<-1, 2>, nb::c_contig>;
  module.def(
      "bernoulli",
      [](Generator& generator, const Input& p, const Target& out, int threads,
         std::uintptr_t stream) {
        run_on(out, {&p}, threads, stream, [&](const runtime::Backend& backend) {
          bernoulli(backend, generator, p.view, out.view);
        });
      },
      WithoutGil());
  module.def(
      "erfinv",
      [](const nb::ndarray<float, nb::c_contig, nb::device::cpu>& values) {
        const detail::DefaultFloatEnvironment environment;
        std::transform(values.data(), values.data() + values.size(), values.data(),
                       detail::cuda_math::erfinv);
      },
      WithoutGil());
  module.def("multinomial", &sample<Generator&, bool, bool>, WithoutGil());
  module.def("multinomial_by_row", &sample<const std::vector<Generator*>&>, WithoutGil());
  module.def("multinomial_of_noise", &sample<const Draw&>, WithoutGil());
  module.def(
      "multinomial_keyed",
      [](const KeyRows& keys, const std::vector<std::int64_t>& batch, const Input& weights,
         const Target& out, int threads) {
        sample(KeyBatch{reinterpret_cast<const Key*>(keys.data()), batch}, weights, out, threads);
      },
      WithoutGil());
}

}  // namespace shardrand::python
