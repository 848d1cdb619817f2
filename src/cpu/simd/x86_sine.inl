// NVIDIA's sine in fewer instructions than values/nvidia_sine.inl takes, for AVX2 and AVX-512. That
// file is the definition, and tests/cpu/normals_test.cpp holds this form to it at every phase.
//
// The hardware truncates c0 * 2^11 + c1 * x - c2 * square(x) to a float. Here one multiplication of
// 16-bit pairs gives the last two terms, and the constant is split into a coarse and a fine part.
// The fine sum is converted and added to the coarse part while truncating. Two such steps give
// what one would, because the second is the coarser.

#if HWY_TARGET == HWY_AVX3
#define SHARDRAND_INTRINSIC(name) _mm512_##name
#else
#define SHARDRAND_INTRINSIC(name) _mm256_##name
#endif

/// The low and the high halves, in the order that `join_halves` undoes.
SHARDRAND_LANE_FN Pair<U16> split_halves(const U32& x) {
  alignas(16) static constexpr std::uint8_t lows_first[16] = {0, 1, 4, 5, 8,  9,  12, 13,
                                                              2, 3, 6, 7, 10, 11, 14, 15};
  const auto order = hn::LoadDup128(Full<std::uint8_t>{}, lows_first);
  const Full<std::uint64_t> d;
  Pair<U16> halves{U16(), U16()};
  SHARDRAND_FOR_PARTS(std::uint16_t) {
    const auto a = as<std::uint64_t>(hn::TableLookupBytes(x.parts[2 * i], order));
    const auto b = as<std::uint64_t>(hn::TableLookupBytes(x.parts[2 * i + 1], order));
    halves.first.parts[i] = as<std::uint16_t>(hn::InterleaveLower(d, a, b));
    halves.second.parts[i] = as<std::uint16_t>(hn::InterleaveUpper(d, a, b));
  }
  return halves;
}

SHARDRAND_LANE_FN U32 join_halves(const U16& high, const U16& low) {
  const Full<std::uint16_t> d;
  U32 words;
  SHARDRAND_FOR_PARTS(std::uint16_t) {
    words.parts[2 * i] = as<std::uint32_t>(hn::InterleaveLower(d, low.parts[i], high.parts[i]));
    words.parts[2 * i + 1] = as<std::uint32_t>(hn::InterleaveUpper(d, low.parts[i], high.parts[i]));
  }
  return words;
}

/// Multiplies signed halves, and adds each word's two products.
SHARDRAND_LANE_FN U32 dot_halves(U32 a, const U32& b) {
  SHARDRAND_FOR_PARTS(std::uint32_t) {
    a.parts[i].raw = SHARDRAND_INTRINSIC(madd_epi16)(a.parts[i].raw, b.parts[i].raw);
  }
  return a;
}

/// How many bits are set, with bit 8 counted twice.
SHARDRAND_LANE_FN U16 truncated_rows(const U16& top) {
  alignas(16) static constexpr std::uint8_t bits_in[16] = {0, 1, 1, 2, 1, 2, 2, 3,
                                                           1, 2, 2, 3, 2, 3, 3, 4};
  const auto table = hn::LoadDup128(Full<std::uint8_t>{}, bits_in);
  Pair<U16> nibbles{top & 0x0F0F, top >> 4 & 0x0F0F};
  SHARDRAND_FOR_PARTS(std::uint16_t) {
    for (U16* nibble : {&nibbles.first, &nibbles.second}) {
      nibble->parts[i] = as<std::uint16_t>(hn::TableLookupBytes(table, nibble->parts[i]));
    }
  }
  U16 sum = nibbles.first + nibbles.second + (top & 0x100);
  SHARDRAND_FOR_PARTS(std::uint16_t) {
    sum.parts[i].raw =
        SHARDRAND_INTRINSIC(maddubs_epi16)(sum.parts[i].raw, SHARDRAND_INTRINSIC(set1_epi8)(1));
  }
  return sum;
}

/// Where the sine reads its table. The cosine reads at the complement.
struct SinePosition {
  U16 half_segment;  // in the low 7 bits
  /// The truncated square of x, above x's distance from the middle of its half segment.
  Pair<U32> operands;
};

SHARDRAND_LANE_FN SinePosition locate(const Pair<U16>& halves) {
  U16 backwards = halves.second << 8;
  SHARDRAND_FOR_PARTS(std::uint16_t) {
    backwards.parts[i] =
        as<std::uint16_t>(hn::ShiftRight<15>(as<std::int16_t>(backwards.parts[i])));
  }
  const U16 low = halves.first ^ backwards;
  const U16 high = halves.second ^ backwards;
  const U16 top = high << 15 | (low >> 1 & 0x7FFE);
  const U16 square = square_halves<std::uint16_t>(top);
  // Complementing x changes its square by a linear term, and by what each bit's row truncates.
  const U16 mirrored = square + truncated_rows(top) + (32759 - top);
  return {high, {join_halves(square, low ^ 0x8000), join_halves(mirrored, low ^ 0x7FFF)}};
}

#if HWY_TARGET == HWY_AVX3

inline constexpr int rounding_down = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;

/// In columns of halves, each of which is two registers.
struct SineColumns {
  enum Column { c1, minus_c2, fine_low, fine_high, coarse_float, count };
  alignas(64) std::uint16_t halves[count][sine_segments] = {};

  constexpr SineColumns() {
    for (std::uint32_t segment = 0; segment < sine_segments; ++segment) {
      const Row<std::uint32_t> row = sine_table().rows[segment];
      const std::uint32_t fine = ((row.c0 & 0x3FFFF) << 11) + (row.c1 << 15);
      // Eight bits, which the top half of a float holds. Its unit is 2^-8.
      std::uint32_t coarse = row.c0 >> 18;
      std::uint32_t exponent = coarse == 0 ? 0 : 126;
      for (; coarse != 0 && coarse < 0x80; coarse *= 2) --exponent;
      const std::uint32_t row_of_halves[count] = {row.c1, 0 - row.c2, fine, fine >> 16,
                                                  exponent << 7 | (coarse & 0x7F)};
      for (int column = 0; column < count; ++column) {
        halves[column][segment] = static_cast<std::uint16_t>(row_of_halves[column]);
      }
    }
  }

  SHARDRAND_LANE_FN U16 look_up(Column column, U16 segment) const {
    SHARDRAND_FOR_PARTS(std::uint16_t) {
      segment.parts[i].raw =
          _mm512_permutex2var_epi16(_mm512_load_si512(halves[column]), segment.parts[i].raw,
                                    _mm512_load_si512(halves[column] + 32));
    }
    return segment;
  }
};
inline constexpr SineColumns sine_columns;

SHARDRAND_LANE_FN U32 phase_of(F32 angle) {
  SHARDRAND_FOR_PARTS(float) {
    angle.parts[i].raw =
        _mm512_mul_round_ps(angle.parts[i].raw, _mm512_set1_ps(steps_per_radian), rounding_down);
  }
  return truncate(angle);
}

SHARDRAND_LANE_FN F32 sine_magnitude(const U16& half_segment, const U32& operands) {
  const U16 segment = half_segment >> 1;
  const U16 c1 = sine_columns.look_up(SineColumns::c1, segment);
  U16 fine_high = sine_columns.look_up(SineColumns::fine_high, segment);
  SHARDRAND_FOR_PARTS(std::uint16_t) {
    const __mmask32 upper = _mm512_test_epi16_mask(half_segment.parts[i].raw, _mm512_set1_epi16(1));
    __m512i& raw = fine_high.parts[i].raw;
    raw = _mm512_mask_add_epi16(raw, upper, raw, c1.parts[i].raw);
  }
  const U32 fine =
      dot_halves(operands, join_halves(sine_columns.look_up(SineColumns::minus_c2, segment), c1)) +
      join_halves(fine_high, sine_columns.look_up(SineColumns::fine_low, segment));
  F32 sum = from_bits(join_halves(sine_columns.look_up(SineColumns::coarse_float, segment), 0));
  SHARDRAND_FOR_PARTS(float) {
    sum.parts[i].raw =
        _mm512_fmadd_round_ps(_mm512_cvt_roundepu32_ps(fine.parts[i].raw, rounding_down),
                              _mm512_set1_ps(0x1p-37F), sum.parts[i].raw, rounding_down);
  }
  return sum;
}

SHARDRAND_LANE_FN Pair<F32> exact_direction(const U32& phase) {
  const SinePosition position = locate(split_halves(phase));
  return sign_by_quadrant<float>(
      sine_magnitude(position.half_segment, position.operands.first),
      sine_magnitude(position.half_segment ^ 0x7F, position.operands.second), phase << 7);
}

/// The angles wait in `sines`.
void sine_pass(std::size_t count, float* sines, float* cosines) {
  for (std::size_t i = 0; i < count; i += lane_count) {
    const Pair<F32> direction = exact_direction(phase_of(load(sines + i)));
    store(direction.first, sines + i);
    store(direction.second, cosines + i);
  }
}

#else

/// AVX2 converts only signed integers, so its table has half segments, expanded about their
/// middles. It covers a whole turn, signs included, since rounding toward zero is symmetric. A row
/// has two words for the sine, and two for the cosine: the constant, coarse in its top 12 bits and
/// fine below them, and then both slopes.
struct SineRows {
  static constexpr std::uint32_t quarter = 2 * sine_segments;
  alignas(64) std::uint32_t words[4 * quarter][4] = {};

  constexpr SineRows() {
    constexpr SineTable table = sine_table();
    for (std::uint32_t i = 0; i < 4 * quarter; ++i) {
      const std::uint32_t half = ((i & quarter) == 0 ? i : ~i) % quarter;
      const auto [c0, c1, c2] = table.rows[half / 2];
      const std::uint32_t middle = c0 / 2 + c1 * (half % 2 == 0 ? 8 : 24);  // in units of 2^12
      // The fine sum must not fall below 0, or it would round the other way.
      const std::uint32_t coarse = (middle - std::min(middle, 8 * (c1 + c2))) >> 15;
      const std::uint32_t sign = i < 2 * quarter ? 1 : ~0U;
      std::uint32_t* const cosine = words[(i - quarter) % (4 * quarter)] + 2;
      words[i][0] = cosine[0] = sign * coarse << 20 | (sign * (middle - (coarse << 15)) & 0xFFFFF);
      words[i][1] = cosine[1] = (0 - sign) * c2 << 16 | (sign * c1 & 0xFFFF);
    }
  }
};
inline constexpr SineRows sine_rows;

/// It is not inlined, which keeps its arithmetic between the changes of rounding mode.
template <int Sides>
HWY_NOINLINE void sines_toward_zero(std::size_t count, std::uint32_t lead, float* sines,
                                    float* cosines) {
  alignas(64) std::uint16_t offsets[tile_slots];
  // The results' memory holds the operands meanwhile.
  for (std::size_t i = 0; i < count; i += lane_count) {
    Pair<U16> phase = split_halves(truncate(load(sines + i) * steps_per_radian));
    if constexpr (Sides == 1) phase.second = phase.second + static_cast<std::uint16_t>(lead >> 16);
    store(phase.second << 4 & (sizeof sine_rows - 1), offsets + i);
    const SinePosition position = locate(phase);
    store(from_bits(position.operands.first), sines + i);
    if constexpr (Sides == 2) store(from_bits(position.operands.second), cosines + i);
  }
  for (std::size_t i = 0; i < count; i += lane_count) {
    U32 words[4];
    load_and_transpose(sine_rows.words, offsets + i, words);
    const auto evaluate = [](const U32& constant, const U32& slopes, float* place) HWY_ATTR {
      const U32 fine = dot_halves(to_bits(load(place)), slopes) + (constant << 12);
      store(fma(signed_to_float(constant & 0xFFF00000U), 0x1p7F, signed_to_float(fine)), place);
    };
    evaluate(words[0], words[1], sines + i);
    if constexpr (Sides == 2) evaluate(words[2], words[3], cosines + i);
  }
}

/// The angles wait in `sines`. There is at most a tile of them. The results are 2^37 times too
/// large, and no zero among them has a sign. One side is the sine of a phase that is `lead` ahead.
template <int Sides = 2>
void sine_pass(std::size_t count, float* sines, float* cosines, std::uint32_t lead = 0) {
  const unsigned before = _mm_getcsr();  // AVX2 has one rounding mode for all instructions
  _mm_setcsr(before | _MM_ROUND_TOWARD_ZERO);
  sines_toward_zero<Sides>(count, lead, sines, cosines);
  _mm_setcsr(before);
}

#endif

#undef SHARDRAND_INTRINSIC
