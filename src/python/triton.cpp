#include "cpu/simd/triton.hpp"

#include <cstddef>
#include <cstdint>

#include "bindings.hpp"

namespace shardrand::python {
namespace {

using detail::TritonFunction;

template <class T>
using Vector = nb::ndarray<const T, nb::ndim<1>, nb::c_contig>;

/// There is one seed, or one for each offset. `out` has a column for each offset, and one row or
/// four.
template <TritonFunction Function, class Value, class Offset>
void evaluate(const Vector<std::uint64_t>& seeds, const Vector<Offset>& offsets,
              const nb::ndarray<Value, nb::ndim<2>>& out) {
  detail::TritonCall call{Function,
                          offsets.size(),
                          seeds.data(),
                          seeds.size() == 1,
                          offsets.data(),
                          sizeof(Offset) == 8,
                          {}};
  for (std::size_t row = 0; row < out.shape(0); ++row) call.results[row] = &out(row, 0);
  detail::run(call);
}

template <TritonFunction Function, class Value>
void bind(nb::module_& module, const char* name) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  module.def(name, evaluate<Function, Value, std::uint32_t>, without_gil);
  module.def(name, evaluate<Function, Value, std::uint64_t>, without_gil);
}

}  // namespace

void bind_triton(nb::module_& module) {
  bind<TritonFunction::randint, std::uint32_t>(module, "triton_randint");
  bind<TritonFunction::rand, float>(module, "triton_rand");
  bind<TritonFunction::randn, float>(module, "triton_randn");
}

}  // namespace shardrand::python
