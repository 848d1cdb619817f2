// Table look-ups for SIMD lanes. Gather instructions are too slow for them on most CPUs.

/// Two words for each segment, and then the two of its mirror image.
template <std::uint32_t Segments>
struct MirroredTable {
  alignas(64) std::uint32_t by_row[Segments][4] = {};
  alignas(64) std::uint32_t by_word[4][Segments] = {};

  template <class WordsOf>
  constexpr explicit MirroredTable(WordsOf words_of) {
    for (std::uint32_t segment = 0; segment < Segments; ++segment) {
      for (unsigned word = 0; word < 4; ++word) {
        const Pair<std::uint32_t> words = words_of(word < 2 ? segment : Segments - 1 - segment);
        by_row[segment][word] = by_word[word][segment] = word % 2 == 0 ? words.first : words.second;
      }
    }
  }
};

template <std::uint32_t Segments>
constexpr MirroredTable<Segments> packed(const Table<Segments>& table) {
  return MirroredTable<Segments>([&table](std::uint32_t segment) {
    const Row<std::uint32_t> row = table.rows[segment];
    return Pair<std::uint32_t>{row.c0, row.c1 | row.c2 << 17};
  });
}

SHARDRAND_LANE_FN Row<U32> unpacked(const U32* words) {
  return {words[0], words[1] & 0x1FFFFU, words[1] >> 17};
}

#if HWY_TARGET == HWY_AVX3

// One instruction picks from two registers, which hold 32 words.
template <std::uint32_t Size>
SHARDRAND_LANE_FN Vector<std::uint32_t> pick_from(const std::uint32_t* column,
                                                  Vector<std::uint32_t> segment) {
  if constexpr (Size == 32) {
    return {_mm512_permutex2var_epi32(_mm512_load_si512(column), segment.raw,
                                      _mm512_load_si512(column + 16))};
  } else {
    return hn::IfThenElse(hn::TestBit(segment, hn::Set(Full<std::uint32_t>{}, Size / 2)),
                          pick_from<Size / 2>(column + Size / 2, segment),
                          pick_from<Size / 2>(column, segment));
  }
}

template <std::uint32_t Segments>
SHARDRAND_LANE_FN void look_up_words(const MirroredTable<Segments>& table, const U32& segments,
                                     U32* words) {
  SHARDRAND_FOR_PARTS(std::uint32_t) {
#pragma GCC unroll 4
    for (int word = 0; word < 4; ++word) {
      words[word].parts[i] = pick_from<Segments>(table.by_word[word], segments.parts[i]);
    }
  }
}

#else

/// Each 128 bits of the vector get one row. Their offsets lie `step` apart.
template <class D, class Offset>
SHARDRAND_LANE_FN hn::Vec<D> load_rows(D d, const void* table, const Offset* offsets,
                                       std::size_t step) {
  if constexpr (hn::MaxLanes(D{}) == 4) {
    return hn::Load(
        d, reinterpret_cast<const std::uint32_t*>(static_cast<const char*>(table) + *offsets));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_rows(half, table, offsets + hn::MaxLanes(half) / 4 * step, step),
                       load_rows(half, table, offsets, step));
  }
}

/// Each lane gets the four words of the row at its offset, in bytes. Offsets of 16 bits are in the
/// order of a vector that takes four from one part, and four from the next, in turn.
template <class Offset>
SHARDRAND_LANE_FN void load_and_transpose(const void* table, const Offset* offsets, U32* words) {
  using Word = std::uint32_t;
  constexpr std::size_t mixed = sizeof(Word) / sizeof(Offset);  // parts in a vector of offsets
  const Full<Word> d;
  const Full<std::uint64_t> wide;
  SHARDRAND_FOR_PARTS(Word) {
    const Offset* four = offsets + i / mixed * per_vector<Offset> + i % mixed * 4;
    const Vector<Word> rows[4] = {
        load_rows(d, table, four, 4 * mixed), load_rows(d, table, four + 1, 4 * mixed),
        load_rows(d, table, four + 2, 4 * mixed), load_rows(d, table, four + 3, 4 * mixed)};
    const auto front_01 = as<std::uint64_t>(hn::InterleaveLower(d, rows[0], rows[1]));
    const auto front_23 = as<std::uint64_t>(hn::InterleaveLower(d, rows[2], rows[3]));
    const auto back_01 = as<std::uint64_t>(hn::InterleaveUpper(d, rows[0], rows[1]));
    const auto back_23 = as<std::uint64_t>(hn::InterleaveUpper(d, rows[2], rows[3]));
    words[0].parts[i] = as<Word>(hn::InterleaveLower(wide, front_01, front_23));
    words[1].parts[i] = as<Word>(hn::InterleaveUpper(wide, front_01, front_23));
    words[2].parts[i] = as<Word>(hn::InterleaveLower(wide, back_01, back_23));
    words[3].parts[i] = as<Word>(hn::InterleaveUpper(wide, back_01, back_23));
  }
}

template <std::uint32_t Segments>
SHARDRAND_LANE_FN void look_up_words(const MirroredTable<Segments>& table, const U32& segments,
                                     U32* words) {
  std::uint32_t offsets[lane_count];
  store(segments << 4, offsets);
  asm("" : "+m"(offsets));  // loading lanes back costs less than extracting them
  load_and_transpose(table.by_row, offsets, words);
}

#endif

template <class Unit>
SHARDRAND_LANE_FN Row<U32> row_of(const U32& segments) {
  static constexpr auto table = packed(Unit::table());
  U32 words[4];
  look_up_words(table, segments, words);
  return unpacked(words);
}

SHARDRAND_LANE_FN Pair<Row<U32>> mirrored_sine_rows(const U32& segments) {
  static constexpr auto table = packed(sine_table());
  U32 words[4];
  look_up_words(table, segments, words);
  return {unpacked(words), unpacked(words + 2)};
}
