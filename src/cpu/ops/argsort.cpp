#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "cpu/fill/fill.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/kernels.hpp"
#include "cpu/simd/sort.hpp"
#include "shardrand/detail/backends/cpu.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"

// Keys are dealt into buckets that fit the cache, and then each bucket is sorted.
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

EntryFormat format_for(const Plan& keys, int bits) {
  const int position_bits = bits_to_number(static_cast<std::size_t>(keys.numel()));
  const bool is_signed = static_cast<std::size_t>(bits) == 8 * size_of(keys.dtype());
  return {64 - bits, std::clamp(position_bits - 12, 1, 12), is_signed ? 1ULL << 63 : 0,
          (1ULL << position_bits) - 1};
}

class Buckets {
 public:
  Buckets(const Plan& keys, const EntryFormat& format)
      : keys_(keys), format_(format), buckets_(std::size_t{1} << format.bucket_bits) {
    // Counting the keys first would cost as much as dealing them. About one bucket in a hundred
    // million outgrows this room.
    const std::size_t mean = static_cast<std::size_t>(keys.numel()) / buckets_.size();
    std::size_t room = mean + static_cast<std::size_t>(6 * std::sqrt(mean)) + 8;
    while (!deal(room)) room += room / 4;
  }

  /// Calls `use(entries, count, done)` for each sorted bucket in turn, where `done` entries came
  /// before it.
  template <class BreakTie, class Use>
  void sort(const BreakTie& break_tie, const Use& use) {
    SortMemory memory(room_);
    std::size_t done = 0;
    for (const Bucket& bucket : buckets_) {
      throw_if_cancelled();
      std::uint64_t* const entries = bucket.limit - room_;
      std::uint64_t* const sorted = entries - room_;  // which the last bucket left in the cache
      const auto size = static_cast<std::size_t>(bucket.end - entries);
      if (sort_bucket(entries, size, format_.position_mask, memory, sorted)) {
        settle(sorted, size, [&](std::size_t begin, std::size_t end) {
          break_tie(sorted - done, done + begin, done + end);
        });
      }
      use(sorted, size, done);
      done += size;
    }
  }

 private:
  struct Bucket {
    std::uint64_t *end, *limit;
  };

  /// Returns whether each bucket had enough room.
  bool deal(std::size_t least_room) {
    // An odd number of cache lines spreads the buckets' ends over the cache.
    room_ = 8 * (ceil_div(least_room, 8) | 1);
    entries_.reset();
    entries_.reset(new std::uint64_t[(buckets_.size() + 1) * room_]);
    for (std::size_t i = 0; i < buckets_.size(); ++i) {
      buckets_[i] = {entries_.get() + (i + 1) * room_, entries_.get() + (i + 2) * room_};
    }
    bool fits = true;
    for_each_tile(keys_, [&](std::uint64_t* entries, Index count, Index first) {
      std::uint32_t numbers[tile_slots];
      make_entries(format_, entries, count, first, numbers);
      Bucket* const buckets = buckets_.data();
#pragma GCC unroll 4
      for (Index i = 0; i < count; ++i) {
        Bucket& bucket = buckets[numbers[i]];
        if (bucket.end == bucket.limit) return void(fits = false);
        *bucket.end++ = entries[i];
        __builtin_prefetch(bucket.end + 7, 1);  // the hardware cannot follow so many at once
      }
    });
    return fits;
  }

  [[nodiscard]] std::uint64_t rank_at(std::uint64_t position) const {
    Selection one = keys_.selection();
    one.narrow(0, position, 1);
    const Plan plan(keys_, one);
    std::int64_t wide = 0;
    std::int32_t narrow = 0;
    fill_on_threads(1, plan, plan.dtype() == DType::int64 ? View{&wide, {1}} : View{&narrow, {1}});
    return format_.rank_of(static_cast<std::uint64_t>(wide + narrow));
  }

  /// Where entries agree, whole ranks decide. Calls `tie(begin, end)` where those agree too.
  template <class Tie>
  void settle(std::uint64_t* sorted, std::size_t count, const Tie& tie) const {
    const std::uint64_t mask = format_.position_mask;
    for (std::size_t first = 0, end = 1; first < count; first = end++) {
      while (end < count && (sorted[first] ^ sorted[end]) <= mask) ++end;
      if (end - first == 1) continue;
      std::vector<std::pair<std::uint64_t, std::uint64_t>> ranked;
      for (std::size_t i = first; i < end; ++i) {
        ranked.emplace_back(rank_at(sorted[i] & mask), sorted[i] & mask);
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
  const EntryFormat format_;
  std::vector<Bucket> buckets_;
  std::size_t room_ = 0;
  std::unique_ptr<std::uint64_t[]> entries_;  // a spare room, and then one for each bucket
};

}  // namespace

void argsort(const Cpu& cpu, const Plan& keys, int bits,
             const std::function<void(std::uint64_t*, std::size_t, std::size_t)>& break_tie,
             const View& out) {
  require_threads(cpu.threads);
  require_reachable(keys);
  const EntryFormat format = format_for(keys, bits);
  const std::uint64_t mask = format.position_mask;
  const std::int64_t step = out.strides()[0];
  const auto write = [&](const std::uint64_t* sorted, std::size_t count, std::size_t done) {
    visit_element_type(out.dtype(), [=](auto tag) {
      using Element = typename decltype(tag)::Type;
      auto* const data = static_cast<Element*>(out.data());
      for (std::size_t i = 0; i < count; ++i) {
        data[static_cast<std::int64_t>(done + i) * step] = to_element<Element>(sorted[i] & mask);
      }
    });
  };
  Buckets(keys, format).sort(break_tie, write);
}

}  // namespace shardrand::detail
