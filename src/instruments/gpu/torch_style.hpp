#pragma once

#include <cstdint>
#include <type_traits>

#include "gpu/grid.hpp"
#include "instruments/gpu/arguments.hpp"
#include "shardrand/detail/values/convert.hpp"

namespace shardrand::detail::gpu {

/// A peer shaped like PyTorch's kernels: a vendor's `Philox` state in each thread, a loop that
/// stores a block's values a grid apart, and a barrier.
template <class Philox, class Element, bool Normal>
struct TorchStyleKernel {
  using Real = std::conditional_t<sizeof(Element) == 8, double, float>;
  static constexpr int places = 16 / sizeof(Real);

  void* out;
  std::int64_t size;
  int stride = sizeof(Element);  // in bytes
  std::uint64_t seed = 42, offset = 0;
  Real low = 0, high = 1;  // or the mean and standard deviation

  SHARDRAND_CALLS_EITHER_SIDE
  SHARDRAND_HOST_DEVICE void operator()(const Thread& thread) const {
    const std::int64_t own = std::int64_t{thread.thread_block} * thread_block_size + thread.member;
    const std::int64_t threads = std::int64_t{thread.thread_blocks} * thread_block_size;
    const std::int64_t iteration = places * threads;
    const std::int64_t end = (size + iteration - 1) / iteration * iteration;
    Philox philox(seed, static_cast<std::uint64_t>(own), offset);
    for (std::int64_t first = own; first < end; first += iteration) {
      Real values[places];
      if constexpr (Normal) {
        philox.normals(values);
      } else {
        philox.uniforms(values);
      }
      SHARDRAND_UNROLL
      for (int place = 0; place < places; ++place) {
        const std::int64_t index = first + place * threads;
        if (index >= size) continue;
        const int address = static_cast<int>(index) * stride;
        *reinterpret_cast<Element*>(static_cast<char*>(out) + address) =
            to_element<Element>(transformed(values[place]));
      }
#ifdef SHARDRAND_DEVICE_PASS
      __syncthreads();
#endif
    }
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Real transformed(Real value) const {
    if constexpr (Normal) {
      return value * high + low;
    } else {
      const Real uniform = value * (high - low) + low;
      return uniform == high ? low : uniform;
    }
  }
};

template <class Philox, class Element, bool Normal>
inline constexpr unsigned
    thread_blocks_per_multiprocessor<TorchStyleKernel<Philox, Element, Normal>> = 4;

/// Returns `launch(kernel)`, for a fill of a floating dtype and at most 2^31 bytes.
template <class Philox, class Launch>
auto with_torch_style_kernel(const PeerFill& fill, const Launch& launch) {
  const auto of = [&](auto element) {
    using Element = decltype(element);
    return fill.normal ? launch(TorchStyleKernel<Philox, Element, true>{fill.out, fill.size})
                       : launch(TorchStyleKernel<Philox, Element, false>{fill.out, fill.size});
  };
  if (fill.dtype == DType::float16) return of(Float16{});
  if (fill.dtype == DType::bfloat16) return of(BFloat16{});
  return fill.dtype == DType::float32 ? of(float{}) : of(double{});
}

/// Copies a vendor's vector of values.
template <class Vector>
SHARDRAND_HOST_DEVICE void unpack(const Vector& vector, float (&values)[4]) {
  values[0] = vector.x, values[1] = vector.y, values[2] = vector.z, values[3] = vector.w;
}
template <class Vector>
SHARDRAND_HOST_DEVICE void unpack(const Vector& vector, double (&values)[2]) {
  values[0] = vector.x, values[1] = vector.y;
}

}  // namespace shardrand::detail::gpu
