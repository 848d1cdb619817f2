#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "shardrand/detail/planning.hpp"
#include "shardrand/detail/real_recipes.hpp"
#include "shardrand/distributions.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/philox.hpp"

// The stateless keys of `torch.func._random`. Their values depend on no GPU, stride or back end,
// and no word is wasted: prefer them wherever an existing program's stream need not be matched.
namespace shardrand {

/// In memory, one row of PyTorch's uint64 key tensor. `Key{seed}` is `key(seed)`.
struct Key {
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;  ///< In blocks; any value.

  SHARDRAND_HOST_DEVICE friend constexpr bool operator==(const Key& a, const Key& b) {
    return a.seed == b.seed && a.offset == b.offset;
  }
  SHARDRAND_HOST_DEVICE friend constexpr bool operator!=(const Key& a, const Key& b) {
    return !(a == b);
  }
};

/// Row-major keys in the memory of the back end that will fill. They are read by each fill.
struct KeyBatch {
  const Key* keys;
  Shape shape;
};

/// A new key for each value of `data`.
SHARDRAND_HOST_DEVICE constexpr Key fold_in(const Key& key, std::uint64_t data) {
  const Block block = philox(key.seed, 0, key.offset + data);
  return {detail::join(block[1], block[0]), detail::join(block[3], block[2])};
}

/// `count` new keys for each of `keys`, with the new dim first.
inline std::vector<Key> split(const std::vector<Key>& keys, std::int64_t count = 2) {
  std::vector<Key> result;
  const std::size_t most = result.max_size() / detail::greater<std::size_t>(keys.size(), 1);
  if (count < 1 || static_cast<std::size_t>(count) > most) {
    detail::refuse("split", "expected 1 to ", most, " keys, got ", count);
  }
  result.reserve(static_cast<std::size_t>(count) * keys.size());
  for (std::int64_t data = 0; data < count && !keys.empty(); ++data) {
    for (const Key& key : keys) result.push_back(fold_in(key, static_cast<std::uint64_t>(data)));
  }
  return result;
}

inline std::vector<Key> split(const Key& key, std::int64_t count = 2) {
  return split(std::vector<Key>{key}, count);
}

namespace detail {

inline AnySampler keyed_sampler(const Uniform& uniform, DType dtype) {
  require_dtype("a key", dtype, Accepts::floating);
  const Bounds bounds = rounded_bounds(uniform, dtype);
  const int digits = facts(dtype).digits;
  return in_precision_of(dtype, [&](auto real) {
    using Real = decltype(real);
    return scalar::KeyedUniformSampler<Real>{{},
                                             (1U << digits % 32) - 1,
                                             1 / Real(std::uint64_t{1} << digits),
                                             Real(bounds.low),
                                             Real(bounds.range)};
  });
}

inline AnySampler keyed_sampler(const Normal& normal, DType dtype) {
  require_dtype("a key", dtype, Accepts::floating);
  require_moments(normal.mean, normal.std, dtype);
  return in_precision_of(dtype, [&](auto real) {
    using Real = decltype(real);
    return scalar::KeyedNormalSampler<Real>{
        {}, Vendor::nvidia, Real(normal.mean), Real(normal.std)};
  });
}

inline Draw plan_keyed(const AnySampler& sampler, DType dtype, const Shape& shape) {
  const Strides strides = contiguous_strides(shape);
  require_drawable(dtype, shape, strides);
  Draw draw = DrawAccess::blank();
  Plan& plan = DrawAccess::plan(draw);
  plan.sampler = sampler;
  plan_elements(plan, dtype, shape, strides);
  plan.layout.order = Order::keyed;
  plan.layout.wave = 1 << 20;  // only cuts the work into sweeps
  plan.layout.lanes = sampler.lanes();
  plan.layout.split.row_size = static_cast<Index>(plan.numel);
  return draw;
}

}  // namespace detail

/// `uniform` or `normal` of one key. Unlike a generator's, this uniform can round up to `high`.
template <class Distribution>
[[nodiscard]] Draw draw(const Key& key, const Distribution& distribution, DType dtype,
                        const Shape& shape) {
  Draw result = detail::plan_keyed(detail::keyed_sampler(distribution, dtype), dtype, shape);
  detail::DrawAccess::plan(result).layout.origin = {key.seed, key.offset};
  return result;
}

/// The batch has as many dims as `shape`, and broadcasts to it. Each key fills the trailing dims in
/// which the batch has size 1.
template <class Distribution>
[[nodiscard]] Draw draw(const KeyBatch& batch, const Distribution& distribution, DType dtype,
                        const Shape& shape) {
  Draw result = detail::plan_keyed(detail::keyed_sampler(distribution, dtype), dtype, shape);
  bool broadcasts = batch.shape.size() == shape.size() || batch.shape.size() == 0;
  for (int dim = 0; broadcasts && dim < batch.shape.size(); ++dim) {
    broadcasts = batch.shape[dim] == 1 || batch.shape[dim] == shape[dim];
  }
  if (!broadcasts) {
    detail::refuse("key", "expected a batch that broadcasts to ", shape, ", got ", batch.shape);
  }
  if (result.numel() == 0) return result;
  if (batch.keys == nullptr) detail::refuse("key", "expected ", batch.shape, " keys, got null");

  detail::Layout& layout = detail::DrawAccess::plan(result).layout;
  layout.keys = {&batch.keys->seed, shape, 0};
  layout.split.row_size = 1;
  bool trailing = true;
  for (int dim = shape.size() - 1; dim >= 0; --dim) {
    if (dim < batch.shape.size() && batch.shape[dim] != 1) {
      trailing = false;
    } else if (trailing) {
      layout.split.row_size *= static_cast<detail::Index>(shape[dim]);
      layout.keys.slabs[dim] = 1;
    } else {
      layout.keys.broadcast |= 1U << dim;
    }
  }
  return result;
}

}  // namespace shardrand
