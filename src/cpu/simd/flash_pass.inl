// FlashAttention's mask, for one Highway target. Each byte of each block decides one element.

#if SHARDRAND_VECTORS

using Bytes = Vector<std::uint8_t>;

/// Stores the n-th 128 bits of a vector at `place_of(first + n)`.
template <class D, class PlaceOf>
SHARDRAND_LANE_FN void store_apart(D d, hn::Vec<D> bytes, std::size_t first,
                                   const PlaceOf& place_of) {
  if constexpr (hn::MaxLanes(D{}) == 16) {
    hn::StoreU(bytes, d, place_of(first));
  } else {
    const hn::Half<D> half;
    store_apart(half, hn::LowerHalf(half, bytes), first, place_of);
    store_apart(half, hn::UpperHalf(half, bytes), first + hn::MaxLanes(half) / 16, place_of);
  }
}

// Each 128 bits hold one word of four neighbouring slots. The low halves of those words are eight
// neighbouring columns of one row, and the high halves are the same columns, eight rows below.
void flash_pass(const AnySampler& sampler, const FlashColumns& columns, std::byte* out) {
  constexpr std::uint32_t width = FlashMapping::columns;
  constexpr std::uint32_t step = std::max(width, lane_count);
  alignas(16) static constexpr std::uint8_t lows_first[2][16] = {
      {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15},
      {0, 1, 8, 9, 4, 5, 12, 13, 2, 3, 10, 11, 6, 7, 14, 15}};  // from the other order
  const Full<std::uint8_t> d;
  const Full<std::uint64_t> wide;
  const Bytes threshold =
      hn::Set(d, static_cast<std::uint8_t>(sampler.as<WordRangeSampler>().span >> 24));
  const auto [seed, offset] = Pair<std::uint64_t>{columns.state.seed, columns.state.offset};
  const std::size_t pitch = columns.count;

  for (std::uint32_t first_slot = 0; first_slot < width; first_slot += lane_count) {
    // The compiler hoists most of the first two rounds, since only word 3 changes below.
    const U32 slot = counting_from(first_slot);
    const U32 low = (slot & (width - 1)) + low_half(offset);
    const U32 high = select(low < low_half(offset), U32{1U}, U32{0U}) + high_half(offset);
    const std::uint32_t iteration = low_half(columns.iteration);
    U32 strip = (slot >> 5) + columns.first / width;
    for (std::size_t column = 0; column < pitch; column += step, strip = strip + step / width) {
      U32 block[4] = {low, high, iteration, strip};
      run_rounds<0, FlashMapping::rounds>(low_half(seed), high_half(seed), block);
      SHARDRAND_FOR_PARTS(std::uint32_t) {
        const std::size_t first = (first_slot + i * per_vector<std::uint32_t>) / 4;
        if (column + first / 8 * width >= pitch) break;
        const auto keeps = [&](int word) HWY_ATTR {
          const Bytes excess = hn::SaturatedSub(as<std::uint8_t>(block[word].parts[i]), threshold);
          return as<std::uint64_t>(hn::TableLookupBytes(
              hn::SaturatedSub(hn::Set(d, 1), excess),
              hn::LoadDup128(d, lows_first[has_other_order && word >= 2 ? 1 : 0])));
        };
        const auto put = [&](auto sixteens, std::size_t skipped) HWY_ATTR {
          store_apart(d, as<std::uint8_t>(sixteens), first, [&](std::size_t n) {
            return reinterpret_cast<std::uint8_t*>(out) + n % 8 * pitch + n / 8 * width + column +
                   skipped;
          });
        };
        put(hn::InterleaveLower(wide, keeps(0), keeps(1)), 0);
        put(hn::InterleaveLower(wide, keeps(2), keeps(3)), 16);
        put(hn::InterleaveUpper(wide, keeps(0), keeps(1)), 8 * pitch);
        put(hn::InterleaveUpper(wide, keeps(2), keeps(3)), 8 * pitch + 16);
      }
    }
  }
}

#else

void flash_pass(const AnySampler& any, const FlashColumns& columns, std::byte* out) {
  constexpr std::uint32_t width = FlashMapping::columns;
  const auto sampler = any.as<WordRangeSampler>();
  const auto strip = with_slots<FlashMapping>(width);
  for (std::uint32_t column = 0; column < columns.count; column += width) {
    Block blocks[width];
    for (std::uint32_t slot = 0; slot < width; ++slot) {
      blocks[slot] = philox_with<full_product, 0, FlashMapping::rounds>(
          columns.state.seed, FlashMapping::counter(columns.state.offset, columns.iteration,
                                                    columns.first + column + slot));
    }
    for (std::uint32_t i = 0; i < FlashMapping::rows * width; ++i) {
      const auto [slot, place] = strip.slot_and_place_of(i);
      const bool keeps = sampler(FlashMapping::choose(blocks[slot], place).block.words) != 0;
      out[i / width * columns.count + column + i % width] = static_cast<std::byte>(keeps);
    }
  }
}

#endif
