// Shows that nvcc and hipcc compile the kernels that the emulated back end runs for the toys.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <tuple>

#include "gpu/entry.hpp"
#include "gpu/kernels.hpp"

namespace shardrand::detail::gpu {

template <class... Op>
auto toy_kernels(TypeList<Op...> /*ops*/) {
  using Sampler = scalar::IntegerSampler<1>;
  return std::make_tuple(&entry<void, ElementKernel<Sampler>>, &entry<void, TensorOpKernel<Op>>...);
}

auto toy_entries = toy_kernels(PairingsOf<toys::Op>{});

}  // namespace shardrand::detail::gpu
