#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "cpu/fill/fill.hpp"
#include "cpu/ops/sort.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/kernels.hpp"
#include "shardrand/detail/backends/cpu.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"

// A rank is a 64-bit number that sorts as its key does. Its top bits choose a bucket that fits the
// cache. An entry of that bucket holds as many of the next bits as fit above the key's position.
namespace shardrand::detail {
namespace {

/// Calls `use(keys, count, first_position)` until it has had every key of a whole planar draw.
template <class Use>
void for_each_tile(const Plan& plan, const Use& use) {
  const Kernels kernels = select_kernels(plan.sampler());
  Words words;
  alignas(64) std::uint64_t keys[4][tile_slots];
  for (Index begin = 0; begin < static_cast<Index>(plan.numel());) {
    throw_if_cancelled();
    Section section = plan.sections().at(begin);
    section.state = section.state.loaded();
    const Index iteration = section.iteration_of(begin);
    const Index end = minimum(section.start_of(iteration + 1), section.end);
    const std::uint32_t slots = section.mapping.slots();
    for (std::uint32_t slot = 0; slot < slots && begin + slot < end; slot += tile_slots) {
      const Index count = minimum<Index>(minimum(tile_slots, slots - slot), end - begin - slot);
      const Tile tile{iteration, slot, low_half(ceil_div(count, kernels.batch) * kernels.batch)};
      void* places[4] = {};
      unsigned planes = 0;
      unsigned needed = 0;
      for (; begin + Index{planes} * slots + slot < end; ++planes) {
        places[planes] = keys[planes];
        needed |= kernels.words_of_place[planes];
      }
      kernels.philox(section, tile, needed, {}, words);
      kernels.sample(plan.sampler(), words, tile.slots, places, Stores::cached);
      for (unsigned plane = 0; plane < planes; ++plane) {
        const Index first = begin + Index{plane} * slots + slot;
        use(keys[plane], minimum(count, end - first), first);
      }
    }
    begin = end;
  }
}

class Buckets {
 public:
  Buckets(const Plan& keys, int bits)
      : keys_(keys),
        unused_bits_(64 - bits),
        sign_(static_cast<std::size_t>(bits) == 8 * size_of(keys.dtype()) ? 1ULL << 63 : 0) {
    const auto count = static_cast<std::size_t>(keys.numel());
    const int position_bits = bits_to_number(count);
    position_mask_ = (std::uint64_t{1} << position_bits) - 1;
    bucket_bits_ = std::clamp(position_bits - 12, 1, 12);
    // Counting the keys first would cost as much as dealing them. One bucket in a billion outgrows
    // this room, and then they are dealt again.
    const std::size_t mean = count >> bucket_bits_;
    deal(mean + static_cast<std::size_t>(6 * std::sqrt(mean)) + 8);
    const std::size_t fullest = *std::max_element(sizes_.begin(), sizes_.end());
    if (fullest > room_) deal(fullest);
  }

  /// Calls `use(entries, count, position_mask, done)` for each sorted bucket in turn, where `done`
  /// entries came before it.
  template <class BreakTie, class Use>
  void sort(const BreakTie& break_tie, const Use& use) {
    BucketSorter sorter(room_);
    std::size_t done = 0;
    std::uint64_t* sorted = entries_.get();  // the room before the bucket, which is in the cache
    for (const std::size_t size : sizes_) {
      throw_if_cancelled();
      if (sorter.sort(sorted + room_, size, position_mask_, sorted)) {
        settle(sorted, size, [&](std::size_t begin, std::size_t end) {
          break_tie(sorted - done, done + begin, done + end);
        });
      }
      use(sorted, size, position_mask_, done);
      done += size;
      sorted += room_;
    }
  }

 private:
  [[nodiscard]] std::uint64_t rank_at(std::uint64_t position) const {
    Selection one = keys_.selection();
    one.narrow(0, position, 1);
    const Plan plan(keys_, one);
    std::int64_t wide = 0;
    std::int32_t narrow = 0;
    fill_on_threads(1, plan, plan.dtype() == DType::int64 ? View{&wide, {1}} : View{&narrow, {1}});
    return static_cast<std::uint64_t>(wide + narrow) << unused_bits_ ^ sign_;
  }

  void deal(std::size_t least_room) {
    // An odd number of cache lines spreads the buckets' ends over the cache.
    room_ = 8 * (ceil_div(least_room, 8) | 1);
    sizes_.assign(std::size_t{1} << bucket_bits_, 0);
    entries_.reset();
    entries_.reset(new std::uint64_t[(sizes_.size() + 1) * room_]);
    // Copies, which the stores cannot alias.
    const auto deal_tile = [room = room_, buckets = entries_.get() + room_, sizes = sizes_.data(),
                            unused = unused_bits_, sign = sign_, bits = bucket_bits_,
                            mask = ~position_mask_](const std::uint64_t* keys, Index count,
                                                    Index first) {
#pragma GCC unroll 4
      for (Index i = 0; i < count; ++i) {
        const std::uint64_t rank = keys[i] << unused ^ sign;
        const std::size_t bucket = rank >> (64 - bits);
        const std::uint32_t size = sizes[bucket]++;
        if (size >= room) continue;
        std::uint64_t* const place = buckets + bucket * room + size;
        *place = (rank << bits & mask) | (first + i);
        __builtin_prefetch(place + 8, 1);  // the hardware cannot follow so many buckets at once
      }
    };
    for_each_tile(keys_, deal_tile);
  }

  /// Where entries agree, whole ranks decide. Calls `tie(begin, end)` where those agree too.
  template <class Tie>
  void settle(std::uint64_t* sorted, std::size_t count, const Tie& tie) const {
    for (std::size_t first = 0, end = 1; first < count; first = end++) {
      while (end < count && (sorted[first] ^ sorted[end]) <= position_mask_) ++end;
      if (end - first == 1) continue;
      std::vector<std::pair<std::uint64_t, std::uint64_t>> ranked;
      for (std::size_t i = first; i < end; ++i) {
        ranked.emplace_back(rank_at(sorted[i] & position_mask_), sorted[i] & position_mask_);
      }
      std::sort(ranked.begin(), ranked.end());
      for (std::size_t begin = 0, i = 0; i < ranked.size(); ++i) {
        sorted[first + i] = ranked[i].second;
        if (i + 1 < ranked.size() && ranked[i + 1].first == ranked[i].first) continue;
        if (i > begin) tie(first + begin, first + i + 1);
        begin = i + 1;
      }
    }
  }

  const Plan& keys_;
  int unused_bits_;
  std::uint64_t sign_;
  std::uint64_t position_mask_ = 0;
  int bucket_bits_ = 0;
  std::size_t room_ = 0;
  std::vector<std::uint32_t> sizes_;
  std::unique_ptr<std::uint64_t[]> entries_;  // a spare room, and then one for each bucket
};

}  // namespace

void argsort(const Cpu& cpu, const Plan& keys, int bits,
             const std::function<void(std::uint64_t*, std::size_t, std::size_t)>& break_tie,
             const View& out) {
  require_threads(cpu.threads);
  require_reachable(keys);
  const std::int64_t step = out.strides()[0];
  const auto write = [&](const std::uint64_t* sorted, std::size_t count, std::uint64_t mask,
                         std::size_t done) {
    visit_element_type(out.dtype(), [=](auto tag) {
      using Element = typename decltype(tag)::Type;
      auto* const data = static_cast<Element*>(out.data());
      for (std::size_t i = 0; i < count; ++i) {
        data[static_cast<std::int64_t>(done + i) * step] = to_element<Element>(sorted[i] & mask);
      }
    });
  };
  Buckets(keys, bits).sort(break_tie, write);
}

}  // namespace shardrand::detail
