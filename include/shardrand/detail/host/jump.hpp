#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "shardrand/detail/host/state.hpp"

// MT19937 is linear over GF(2). So the state that lies n words ahead is the XOR of the nearby
// states that the terms of x^n name, modulo the characteristic polynomial (Haramoto et al., 2008).
namespace shardrand::detail::host {

/// The powers of the characteristic polynomial's terms, below its first, x^19937.
inline constexpr std::uint16_t characteristic_terms[] = {
    19314, 19087, 18860, 18691, 18633, 18406, 18237, 18179, 18068, 17952, 17841, 17783, 17725,
    17498, 17445, 17329, 17271, 17160, 17044, 16933, 16875, 16822, 16817, 16595, 16590, 16537,
    16421, 16368, 16363, 16252, 16141, 16136, 16025, 15967, 15909, 15682, 15629, 15576, 15513,
    15455, 15349, 15344, 15228, 15117, 15059, 15006, 15001, 14953, 14779, 14774, 14721, 14605,
    14552, 14547, 14436, 14325, 14320, 14209, 14151, 14093, 13866, 13813, 13760, 13697, 13639,
    13533, 13528, 13412, 13301, 13243, 13190, 13185, 13137, 12963, 12958, 12905, 12789, 12736,
    12731, 12673, 12620, 12509, 12504, 12393, 12335, 12277, 11997, 11944, 11881, 11838, 11717,
    11712, 11611, 11485, 11384, 11374, 11321, 11215, 11157, 11147, 11089, 10920, 10761, 10693,
    10128, 9969,  9901,  9505,  8206,  7979,  7752,  7583,  7525,  7477,  7129,  6569,  6337,
    5661,  4753,  4362,  4135,  3908,  3681,  3454,  3227,  3000,  2773,  2493,  1870,  1643,
    1585,  1416,  1189,  0};

/// The modulus is that polynomial times x^31. Its degree is then a whole number of 64-bit limbs,
/// and a jump also gets right the 31 bits of a state on which no later word depends.
inline constexpr std::size_t modulus_degree = 32 * Twister::size;
inline constexpr std::size_t limb_count = modulus_degree / 64;

/// Bit i is the coefficient of x^i.
using Polynomial = std::array<std::uint64_t, limb_count>;

/// Squaring over GF(2) moves bit i to bit 2i.
constexpr std::uint64_t squared(std::uint32_t coefficients) {
  std::uint64_t bits = coefficients;
  bits = (bits | bits << 16) & 0x0000FFFF0000FFFF;
  bits = (bits | bits << 8) & 0x00FF00FF00FF00FF;
  bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

/// Leaves the remainder in the lower half of the limbs.
inline void reduce(std::array<std::uint64_t, 2 * limb_count>& limbs) {
  // The modulus's second term lies 623 below its first, so 512 bits can be cleared at once.
  constexpr std::size_t step = 8;
  for (std::size_t top = limbs.size() - step; top >= limb_count; top -= step) {
    const std::uint64_t* excess = limbs.data() + top;
    if (std::count(excess, excess + step, std::uint64_t{0}) == step) continue;
    for (const std::size_t term : characteristic_terms) {
      std::uint64_t* to = limbs.data() + (top - limb_count) + (term + 31) / 64;
      const std::size_t shift = (term + 31) % 64;
      std::uint64_t carry = 0;
      for (std::size_t i = 0; i < step; ++i) {
        to[i] ^= excess[i] << shift | carry;
        carry = excess[i] >> 1 >> (63 - shift);
      }
      to[step] ^= carry;
    }
  }
}

inline Polynomial power_of_x(std::uint64_t exponent) {
  Polynomial power{1};
  for (int bit = 63; bit >= 0; --bit) {
    if (exponent >> bit == 0) continue;
    const std::uint64_t times_x = exponent >> bit & 1;
    std::array<std::uint64_t, 2 * limb_count> square{};
    for (std::size_t i = 0; i < square.size(); ++i) {
      square[i] = squared(static_cast<std::uint32_t>(power[i / 2] >> i % 2 * 32)) << times_x;
    }
    reduce(square);
    std::copy_n(square.begin(), limb_count, power.begin());
  }
  return power;
}

}  // namespace shardrand::detail::host
