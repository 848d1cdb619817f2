#include <algorithm>
#include <cstdint>
#include <vector>

#include "bindings.hpp"
#include "interrupts.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/detail/values/erfinv.hpp"
#include "target.hpp"

namespace shardrand::python {
namespace {

/// A sample costs about as much as this many weights.
constexpr std::int64_t cost_of_a_sample = 16;

std::int64_t cost_of(const Input& weights, const Target& out) {
  return numel(weights.view.shape()) + cost_of_a_sample * numel(out.view.shape());
}

template <class Source>
void sample(Source&& source, const Input& weights, const Target& out, int threads,
            std::uintptr_t stream) {
  require_beside(out, "weights", weights);
  run_interruptibly(out.vendor ? 0 : cost_of(weights, out), [&] {
    multinomial(backend_of(out, threads, stream), std::forward<Source>(source), weights.view,
                out.view);
  });
}

void sample_with_replacement(Generator& generator, const Input& weights, const Target& out,
                             int threads, bool deterministic) {
  if (weights.vendor || out.vendor) {
    detail::refuse("weights", "expected CPU memory for sampling with replacement, got a GPU's");
  }
  run_interruptibly(cost_of(weights, out), [&] {
    multinomial(Cpu{threads}, generator, weights.view, out.view, true, deterministic);
  });
}

void sample_keyed(const Input& keys, const Input& weights, const Target& out, int threads,
                  std::uintptr_t stream) {
  require_beside(out, "key", keys);
  sample(key_batch(keys), weights, out, threads, stream);
}

void sample_at_states(const Profile& profile, const Input& seeds, const Target& offsets,
                      const Input& weights, const Target& out, int threads, std::uintptr_t stream) {
  sample(StateBatch{profile, seeds.view, offsets.view}, weights, out, threads, stream);
}

}  // namespace

void bind_tensor_ops(nb::module_& module) {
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
                       detail::scalar::erfinv);
      },
      WithoutGil());
  module.def("multinomial", &sample<Generator&>, WithoutGil());
  module.def("multinomial_with_replacement", &sample_with_replacement, WithoutGil());
  module.def("multinomial_by_row", &sample<const std::vector<Generator*>&>, WithoutGil());
  module.def("multinomial_of_noise", &sample<const Draw&>, nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg() = 0, WithoutGil());
  module.def("multinomial_keyed", &sample_keyed, WithoutGil());
  module.def("multinomial_at_states", &sample_at_states, WithoutGil());
}

}  // namespace shardrand::python
