#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "shardrand/detail/torch/keys.hpp"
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
  const std::size_t most = result.max_size() / detail::maximum<std::size_t>(keys.size(), 1);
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

/// Uniform, Normal, RandInt or Bits, of one key. Unlike a generator's, this uniform can round up to
/// `high`.
template <class Distribution>
[[nodiscard]] Draw draw(const Key& key, const Distribution& distribution, DType dtype,
                        const Shape& shape) {
  return detail::draw_of(
      detail::name_of<Distribution>,
      detail::plan_keyed(detail::keyed_rule(distribution, dtype), shape, {key.seed, key.offset}));
}

/// The batch has as many dims as `shape`, and broadcasts to it. Each key fills the trailing dims in
/// which the batch has size 1.
template <class Distribution>
[[nodiscard]] Draw draw(const KeyBatch& batch, const Distribution& distribution, DType dtype,
                        const Shape& shape) {
  const std::uint64_t* fields = batch.keys != nullptr ? &batch.keys->seed : nullptr;
  return detail::draw_of(
      detail::name_of<Distribution>,
      detail::plan_keyed(detail::keyed_rule(distribution, dtype), shape, fields, batch.shape));
}

}  // namespace shardrand
