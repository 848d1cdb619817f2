#include <algorithm>
#include <cstring>
#include <memory>

#include "cpu/ops/sort.hpp"
#include "shardrand/detail/backends/cpu.hpp"

namespace shardrand::detail {

void argsort(const Cpu& cpu, const Plan& keys, int bits,
             const std::function<void(std::uint64_t*, std::size_t, std::size_t)>& break_tie,
             const View& out) {
  const auto count = static_cast<std::size_t>(keys.numel());
  const std::unique_ptr<std::uint64_t[]> memory(new std::uint64_t[2 * count]);
  std::uint64_t* const ranks = memory.get();
  std::uint64_t* const positions = ranks + count;
  const int width = keys.dtype() == DType::int64 ? 64 : 32;
  run(cpu, keys, {}, {width == 64 ? ranks : positions, keys.dtype(), keys.shape()});
  for (std::size_t i = 0; width == 32 && i < count; ++i) {
    std::uint32_t key = 0;
    std::memcpy(&key, reinterpret_cast<const std::byte*>(positions) + i * sizeof key, sizeof key);
    ranks[i] = key;
  }
  // A rank is an unsigned number that sorts as the key's low bits do.
  const std::uint64_t sign = bits == width ? std::uint64_t{1} << (width - 1) : 0;
  std::transform(ranks, ranks + count, ranks,
                 [=](std::uint64_t key) { return (key & UINT64_MAX >> (64 - bits)) ^ sign; });
  for (const auto& [begin, end] : sort_by_rank(ranks, count, bits, positions)) {
    break_tie(positions, begin, end);
  }
  visit_element_type(out.dtype(), [&](auto tag) {
    using Element = typename decltype(tag)::Type;
    auto* const data = static_cast<Element*>(out.data());
    const std::int64_t step = out.strides()[0];
    for (std::size_t i = 0; i < count; ++i) {
      data[static_cast<std::int64_t>(i) * step] = to_element<Element>(positions[i]);
    }
  });
}

}  // namespace shardrand::detail
