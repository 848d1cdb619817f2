#include "identify/regions.hpp"

#include <algorithm>
#include <cmath>

namespace shardrand::identify {
namespace {

/// Programs pick seeds below 2^32, unless they take them from the system's entropy.
constexpr int seed_bits = 32;

io::Span first_seeds(int bits) { return {0, (1ULL << std::clamp(bits, 0, seed_bits)) - 1}; }
io::Span first_offsets(int bits) { return {0, (4ULL << std::max(bits, 0)) - 4}; }
int bits_of(double count) { return static_cast<int>(std::ceil(std::log2(count))); }

io::Span whole_blocks(io::Span offsets) {
  const std::uint64_t last = offsets.last / 4 * 4;
  if (last < offsets.first) {
    detail::refuse("offset", "expected a multiple of 4, got ", offsets.first);
  }
  return {(offsets.first + 3) / 4 * 4, last};
}

}  // namespace

std::vector<Region> regions_for(const Request& request, int effort) {
  const auto& seeds = request.seeds;
  if (request.offsets) {
    const io::Span offsets = whole_blocks(*request.offsets);
    const int bits = bits_of(size_of({offsets.first / 4, offsets.last / 4}));
    return {{seeds.value_or(first_seeds(effort - bits)), offsets}};
  }
  if (seeds) return {{*seeds, first_offsets(effort - bits_of(size_of(*seeds)))}};
  // A seed that someone typed may have been used for long. A large one is mostly made for one op.
  const int typed_bits = std::clamp((effort - 3) / 2, 0, 14);
  const int early_bits = effort / 5;
  return {{first_seeds(typed_bits), first_offsets(effort - 3 - typed_bits)},
          {first_seeds(effort - 2 - early_bits), first_offsets(early_bits)},
          {first_seeds(effort - 1), first_offsets(0)}};
}

}  // namespace shardrand::identify
