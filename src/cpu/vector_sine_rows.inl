// The sine table look-up for SIMD lanes. Gather instructions are too slow for it on most CPUs.

/// A row and its mirror image in four words: c0, c1 | c2 << 16, and the same again.
struct PackedSineTable {
  alignas(64) std::uint32_t by_row[sine_segments][4];
  alignas(64) std::uint32_t by_word[4][sine_segments];
};

inline constexpr PackedSineTable packed_sine_table = [] {
  PackedSineTable packed{};
  for (std::uint32_t segment = 0; segment < sine_segments; ++segment) {
    for (unsigned word = 0; word < 4; ++word) {
      const auto row = sine_table().rows[word < 2 ? segment : sine_segments - 1 - segment];
      packed.by_row[segment][word] = packed.by_word[word][segment] =
          word % 2 == 0 ? row.c0 : row.c1 | row.c2 << 16;
    }
  }
  return packed;
}();

#if HWY_TARGET == HWY_AVX3

// A column of the table is four registers.
SHARDRAND_LANE_FN void look_up_words(const U32& segments, U32* words) {
  SHARDRAND_FOR_PARTS(std::uint32_t) {
    const auto segment = segments.parts[i];
    const auto in_upper_half = hn::TestBit(segment, hn::Set(Full<std::uint32_t>{}, 32));
    for (int word = 0; word < 4; ++word) {
      const std::uint32_t* column = packed_sine_table.by_word[word];
      const Vector<std::uint32_t> lower{_mm512_permutex2var_epi32(
          _mm512_load_si512(column), segment.raw, _mm512_load_si512(column + 16))};
      const Vector<std::uint32_t> upper{_mm512_permutex2var_epi32(
          _mm512_load_si512(column + 32), segment.raw, _mm512_load_si512(column + 48))};
      words[word].parts[i] = hn::IfThenElse(in_upper_half, upper, lower);
    }
  }
}

#else

// One whole row for each 128-bit block of a vector: those of every fourth segment.
template <class D>
SHARDRAND_LANE_FN hn::Vec<D> load_rows(D d, const std::uint32_t* segments) {
  if constexpr (hn::MaxLanes(D{}) == 4) {
    return hn::Load(d, packed_sine_table.by_row[*segments]);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_rows(half, segments + hn::MaxLanes(half)),
                       load_rows(half, segments));
  }
}

// Loads rows, and transposes each block.
SHARDRAND_LANE_FN void look_up_words(const U32& segments, U32* words) {
  using Word = std::uint32_t;
  const Full<Word> d;
  const Full<std::uint64_t> wide;
  Word stored[lane_count];
  store(segments, stored);
  asm("" : "+m"(stored));  // loading lanes back costs less than extracting them
  SHARDRAND_FOR_PARTS(Word) {
    const Word* four = stored + i * per_vector<Word>;
    const Vector<Word> rows[4] = {load_rows(d, four), load_rows(d, four + 1),
                                  load_rows(d, four + 2), load_rows(d, four + 3)};
    const auto sine_01 = as<std::uint64_t>(hn::InterleaveLower(d, rows[0], rows[1]));
    const auto sine_23 = as<std::uint64_t>(hn::InterleaveLower(d, rows[2], rows[3]));
    const auto mirror_01 = as<std::uint64_t>(hn::InterleaveUpper(d, rows[0], rows[1]));
    const auto mirror_23 = as<std::uint64_t>(hn::InterleaveUpper(d, rows[2], rows[3]));
    words[0].parts[i] = as<Word>(hn::InterleaveLower(wide, sine_01, sine_23));
    words[1].parts[i] = as<Word>(hn::InterleaveUpper(wide, sine_01, sine_23));
    words[2].parts[i] = as<Word>(hn::InterleaveLower(wide, mirror_01, mirror_23));
    words[3].parts[i] = as<Word>(hn::InterleaveUpper(wide, mirror_01, mirror_23));
  }
}

#endif

SHARDRAND_LANE_FN Pair<SineRow<U32>> mirrored_sine_rows(const U32& segments) {
  U32 words[4];
  look_up_words(segments, words);
  return {{words[0], words[1] & 0xFFFFU, words[1] >> 16},
          {words[2], words[3] & 0xFFFFU, words[3] >> 16}};
}
