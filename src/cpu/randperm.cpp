#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "shardrand/cpu.hpp"
#include "shardrand/engine.hpp"

// PyTorch sorts 0..n-1 by random keys, then shuffles each run of equal keys.
namespace shardrand {
namespace {

struct KeyedIndex {
  std::uint64_t key;
  std::int64_t index;

  bool operator<(const KeyedIndex& other) const {
    return key != other.key ? key < other.key : index < other.index;
  }
};

struct Permutation {
  Draw keys;
  int key_bits;
  std::uint64_t tie_offset;
};

/// Enough that all keys differ nine times in ten.
int key_bits_for(std::int64_t length) {
  const auto n = static_cast<double>(std::max<std::int64_t>(length, 1));
  const double bits = std::ceil(std::log2(n - (6 * n * n + 1) / (12 * std::log(0.9))));
  return std::min(64, static_cast<int>(bits));
}

Permutation plan_permutation(Generator& generator, DType dtype, std::int64_t length) {
  detail::require_dtype("randperm", dtype, detail::Accepts::numbers);
  // PyTorch's tie-breaking kernel counts in an int.
  const std::int64_t longest = std::min<std::int64_t>(detail::counts_to(dtype), INT32_MAX - 1) + 1;
  if (numel({length}) > longest) {
    detail::refuse("shape", "expected at most ", longest, " elements for a permutation in ", dtype,
                   ", got ", length);
  }
  const int bits = key_bits_for(length);
  const Draw keys = bits <= 32
                        ? generator.draw(RandInt{INT32_MIN, INT32_MAX}, DType::int32, {length})
                        : generator.draw(RandInt{INT64_MIN, INT64_MAX}, DType::int64, {length});
  return {keys, bits, generator.reserve(static_cast<std::uint64_t>(length))};
}

/// The low bits of each key, as numbers that sort like them: signed only at the full width.
template <class Signed>
std::vector<KeyedIndex> sorted_by_key(const Cpu& cpu, const Permutation& permutation) {
  const auto length = static_cast<std::size_t>(permutation.keys.numel());
  std::vector<Signed> keys(length);
  fill(cpu, permutation.keys, View{keys.data(), permutation.keys.shape()});

  const int bits = permutation.key_bits;
  const std::uint64_t sign = bits == 8 * sizeof(Signed) ? std::uint64_t{1} << (bits - 1) : 0;
  const auto sort_key = [&](Signed key) {
    return (static_cast<std::uint64_t>(key) & UINT64_MAX >> (64 - bits)) ^ sign;
  };

  // Keys are uniform, so their top bits deal them into buckets that sort within the cache.
  constexpr int bucket_bits = 12;
  const int shift = std::max(bits - bucket_bits, 0);
  std::array<std::uint32_t, (1 << bucket_bits) + 1> next{};
  for (const Signed key : keys) ++next[(sort_key(key) >> shift) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<KeyedIndex> sorted(length);
  for (std::size_t i = 0; i < length; ++i) {
    const std::uint64_t key = sort_key(keys[i]);
    sorted[next[key >> shift]++] = {key, static_cast<std::int64_t>(i)};
  }
  std::size_t begin = 0;
  for (const std::size_t end : next) {
    std::sort(sorted.data() + begin, sorted.data() + end);
    begin = end;
  }
  return sorted;
}

void shuffle_ties(std::vector<KeyedIndex>& sorted, std::uint64_t seed, std::uint64_t offset) {
  for (std::size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    while (end < sorted.size() && sorted[end].key == sorted[begin].key) ++end;
    if (end - begin == 1) continue;
    Engine engine(seed, begin, offset);
    for (std::size_t k = end - begin - 1; k > 0; --k) {
      std::swap(sorted[begin + k], sorted[begin + engine() % (k + 1)]);
    }
  }
}

}  // namespace

void randperm(const Cpu& cpu, Generator& generator, const View& out) {
  if (out.shape().size() != 1) {
    detail::refuse("shape", "expected one dim for randperm, got ", out.shape());
  }
  Generator moved = generator;
  const Permutation permutation = plan_permutation(moved, out.dtype(), out.shape()[0]);
  std::vector<KeyedIndex> sorted = permutation.keys.dtype() == DType::int32
                                       ? sorted_by_key<std::int32_t>(cpu, permutation)
                                       : sorted_by_key<std::int64_t>(cpu, permutation);
  detail::Origin ties = detail::DrawAccess::plan(permutation.keys).layout.origin;
  ties.offset = permutation.tie_offset;
  ties = ties.loaded();
  shuffle_ties(sorted, ties.seed, ties.offset);

  detail::visit_element_type(out.dtype(), [&](auto tag) {
    using Element = typename decltype(tag)::Type;
    std::int64_t place = 0;
    for (const KeyedIndex& entry : sorted) {
      static_cast<Element*>(out.data())[place] = detail::to_element<Element>(entry.index);
      place += out.strides()[0];
    }
  });
  generator = moved;
}

void skip_randperm(Generator& generator, DType dtype, std::int64_t length) {
  Generator moved = generator;
  plan_permutation(moved, dtype, length);
  generator = moved;
}

}  // namespace shardrand
