#pragma once

#include <cstddef>
#include <cstdint>

#include "shardrand/detail/host/plan.hpp"
#include "shardrand/detail/index/index_layout.hpp"

namespace shardrand::detail::host {

/// Writes a plan's values to memory, in order of rising index. Each thread has one.
class Writer {
 public:
  Writer(const Plan& plan, const Passes& passes, const IndexLayout& layout, void* out)
      : stream_(plan.start.twister, passes.twister),
        plan_(plan),
        sample_(passes.sample),
        layout_(layout),
        out_(static_cast<std::byte*>(out)),
        size_(size_of(facts(plan.sampler.dtype).part)) {}

  /// The layout's elements with these numbers. It calls `poll` often, which may throw.
  template <class Poll>
  void write(Index begin, Index end, const Poll& poll) {
    const DefaultFloatEnvironment environment;
    const int last = layout_.last();
    while (begin < end) {
      poll();
      const auto [index, address] = layout_.element(begin);
      const Index run = layout_.axes().run(last, begin % layout_.axes().axes[last].count);
      begin += write_some(index, minimum(run, end - begin),
                          out_ + address * static_cast<std::int64_t>(size_), layout_.step(last));
    }
  }

  [[nodiscard]] Twister twister() const { return stream_.twister(); }

 private:
  /// A shorter run is likely to have another close behind it, so this many values are computed.
  static constexpr Index shortest_tile = 64;

  /// Writes the first of `run` neighbouring indices, and more if it can. Returns how many.
  Index write_some(Index index, Index run, std::byte* to, std::int64_t step) {
    if (index < plan_.body.begin) {
      visit_floating_type(facts(plan_.sampler.dtype).part, [&](auto tag) {
        using Element = typename decltype(tag)::Type;
        *reinterpret_cast<Element*>(to) =
            plain::scaled_normal<Element>(plan_.sampler, *plan_.start.kept_normal);
      });
      return 1;
    }
    if (index >= tile_end_) {
      const Section& section = index < plan_.body.end ? plan_.body : plan_.tail;
      const Index batch = plan_.sampler.batch();
      const Index words = plan_.sampler.words;
      const Index first = index - (index - section.begin) % batch;
      const Index wanted = maximum(index + run - first, shortest_tile);
      const Index count = minimum(minimum(wanted, tile_words / words), section.end - first);
      stream_.seek(section.first_word + (first - section.begin) * words);
      if (step == 1 && first == index && count <= run && count % batch == 0) {
        sample_(plan_.sampler, stream_.take(count * words, to), count, to);
        return count;
      }
      const Index whole_batches = ceil_div(count, batch) * batch;
      sample_(plan_.sampler, stream_.take(whole_batches * words), whole_batches, tile_);
      tile_begin_ = first;
      tile_end_ = minimum(first + whole_batches, section.end);
    }
    const Index count = minimum(run, tile_end_ - index);
    visit_size(size_, [&](auto tag) {
      constexpr auto size = static_cast<std::int64_t>(sizeof(typename decltype(tag)::Type));
      const std::byte* from = tile_ + (index - tile_begin_) * size;
      for (std::int64_t i = 0; i < static_cast<std::int64_t>(count); ++i) {
        std::memcpy(to + i * step * size, from + i * size, size);
      }
    });
    return count;
  }

  WordStream stream_;
  alignas(64) std::byte tile_[tile_words * sizeof(std::uint64_t)];
  const Plan& plan_;
  SamplePass sample_;
  const IndexLayout& layout_;
  std::byte* out_;
  std::size_t size_;
  Index tile_begin_ = 0, tile_end_ = 0;  // the indices whose values `tile_` holds
};

}  // namespace shardrand::detail::host
