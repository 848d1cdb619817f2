#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "shardrand/detail/plan/plan.hpp"

// FlashAttention's stream has no chains. Its unit of work is a strip: one row of a tile, whose 32
// indices take two bytes from each word of four blocks.
namespace shardrand::detail {

/// The strips that a layout touches, numbered along each of its rows in turn.
class FlashStrips {
 public:
  static constexpr unsigned width = FlashMapping::columns;

  /// Nothing where single elements are the better way, or the only one.
  static std::optional<FlashStrips> of(const Plan& plan, const IndexLayout& layout) {
    if (!plan.sections().mapping.is<FlashMapping>() || layout.size() < 4) return std::nullopt;
    const Index columns = layout.axes().axes[layout.last()].count;
    const bool suits = plan.dtype() == DType::boolean && columns >= 4 &&
                       layout.axes().run(layout.last(), 0) == columns;
    return suits ? std::optional(FlashStrips(plan, layout, columns)) : std::nullopt;
  }

  [[nodiscard]] SHARDRAND_HOST_DEVICE Index count() const { return count_; }

  /// Calls `put(address, step, keep, begin, end)` for strips `first` up to `last`, as a sink's
  /// `put_some` is called. Reads state tensors, so it must run where they live.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class Put>
  SHARDRAND_HOST_DEVICE void follow(Index first, Index last, const Put& put) const {
    SHARDRAND_KEEP_LOOP
    while (first < last) {
      const IndexLayout::Element row = layout_.element(first / per_row_ * columns_);
      const Index row_end = row.index + columns_;
      Index index = (row.index / width + first % per_row_) * width;
      // Within one row of a head, only the subsequence moves.
      const Section head = sections_.at(index);
      const PhiloxState state = head.state.loaded();
      const auto mapping = with_slots<FlashMapping>(head.mapping.slots());
      const Index iteration = head.iteration_of(index);
      const std::uint32_t within = low_half(index - head.start_of(iteration));
      SlotAndPlace where = mapping.slot_and_place_of(within);
      const Index strips = minimum(minimum(last - first, per_row_ - first % per_row_),
                                   Index{mapping.slots - within % mapping.slots} / width);
      first += strips;
      SHARDRAND_KEEP_LOOP
      for (Index i = 0; i < strips && index < row_end; ++i, index += width, where.slot += width) {
        bool keep[width];
        decide(state, iteration, where, keep);
        const auto column = static_cast<std::int64_t>(index - row.index);
        put(row.address + column * step_, step_, keep,
            static_cast<int>(maximum<std::int64_t>(-column, 0)),
            static_cast<int>(minimum<Index>(row_end - index, width)));
      }
    }
  }

 private:
  FlashStrips(const Plan& plan, const IndexLayout& layout, Index columns)
      : sections_(plan.sections()),
        layout_(layout),
        sampler_(plan.sampler().as<scalar::WordRangeSampler>()),
        columns_(columns),
        // Rows lie whole strips apart, so all of them start alike.
        per_row_(ceil_div(layout.element(0).index % width + columns, width)),
        count_(layout.size() / columns * per_row_),
        step_(layout.step(layout.last())) {}

  /// `where` is that of the strip's first index.
  SHARDRAND_HOST_DEVICE void decide(const PhiloxState& state, Index iteration, SlotAndPlace where,
                                    bool (&keep)[width]) const {
    std::uint16_t pairs[width / 2];
    SHARDRAND_UNROLL_FOUR
    for (unsigned slot = 0; slot < 4; ++slot) {
      const Block block = philox_with<full_product, 0, FlashMapping::rounds>(
          state.seed, FlashMapping::counter(state.offset, iteration, where.slot + slot));
      SHARDRAND_UNROLL_FOUR
      for (unsigned word = 0; word < 4; ++word) {
        pairs[4 * word + slot] = static_cast<std::uint16_t>(block[word] >> 8 * where.place);
      }
    }
    const auto threshold = static_cast<std::uint8_t>(sampler_.span >> 24);
    SHARDRAND_UNROLL
    for (unsigned i = 0; i < width; i += 2) {
      keep[i] = static_cast<std::uint8_t>(pairs[i / 2]) <= threshold;
      keep[i + 1] = pairs[i / 2] >> 8 <= threshold;
    }
  }

  Sections sections_;
  IndexLayout layout_;
  scalar::WordRangeSampler sampler_;
  Index columns_, per_row_, count_;
  std::int64_t step_;
};

/// Calls `visit(strips)` and returns true, if a mapping without planes has this fast path for the
/// layout. Their elements are bool.
template <class Visitor>
bool visit_strips(const Plan& plan, const IndexLayout& layout, const Visitor& visit) {
  const auto strips = FlashStrips::of(plan, layout);
  if (strips) visit(*strips);
  return strips.has_value();
}

template <class Strips>
void store_strips_on_host(const Strips& strips, Index first, Index last, bool* out) {
  constexpr int width = Strips::width;
  strips.follow(
      first, last,
      [out](std::int64_t address, std::int64_t step, const bool(&keep)[width], int begin, int end) {
        if (step == 1 && end - begin == width) {
          std::memcpy(out + address, keep, width);
        } else {
          for (int i = begin; i < end; ++i) out[address + i * step] = keep[i];
        }
      });
}

}  // namespace shardrand::detail
