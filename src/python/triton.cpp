#include "shardrand/triton.hpp"

#include <cstddef>
#include <cstdint>

#include "bindings.hpp"
#include "shardrand/detail/base/float_environment.hpp"

namespace shardrand::python {
namespace {

using Offsets = nb::ndarray<const std::uint64_t, nb::ndim<1>, nb::c_contig>;

/// `out` has a column for each offset, and one row or four.
template <class Value, auto One, auto Four>
void evaluate(std::uint64_t seed, const Offsets& offsets,
              const nb::ndarray<Value, nb::ndim<2>>& out) {
  const detail::DefaultFloatEnvironment environment;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (out.shape(0) == 1) {
      out(0, i) = One(seed, offsets(i));
      continue;
    }
    const auto values = Four(seed, offsets(i));
    for (unsigned row = 0; row < 4; ++row) out(row, i) = values[row];
  }
}

}  // namespace

void bind_triton(nb::module_& module) {
  using U = std::uint64_t;
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  module.def("triton_randint",
             evaluate<std::uint32_t, triton::randint<U, U>, triton::randint4x<U, U>>, without_gil);
  module.def("triton_rand", evaluate<float, triton::rand<U, U>, triton::rand4x<U, U>>, without_gil);
  module.def("triton_randn", evaluate<float, triton::randn<U, U>, triton::randn4x<U, U>>,
             without_gil);
}

}  // namespace shardrand::python
