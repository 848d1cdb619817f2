#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "helpers.hpp"

// FIPS 180-4. Every published hash that the tests match also checks this.
namespace {

using Word = std::uint32_t;

struct Constants {
  std::array<Word, 8> initial{};
  std::array<Word, 64> rounds{};

  Constants() {
    const auto fraction = [](double x) { return static_cast<Word>((x - std::floor(x)) * 0x1p32); };
    std::size_t found = 0;
    for (int n = 2; found < rounds.size(); ++n) {
      int divisor = 2;
      while (n % divisor != 0) ++divisor;
      if (divisor < n) continue;
      if (found < initial.size()) initial[found] = fraction(std::sqrt(n));
      rounds[found++] = fraction(std::cbrt(n));
    }
  }
};

Word rotate(Word x, int by) { return x >> by | x << (32 - by); }

void compress(std::array<Word, 8>& hash, const unsigned char* block, const Constants& constants) {
  Word w[64];
  for (int i = 0; i < 16; ++i, block += 4) {
    w[i] = Word{block[0]} << 24 | Word{block[1]} << 16 | Word{block[2]} << 8 | block[3];
  }
  for (int i = 16; i < 64; ++i) {
    w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
           (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
  }
  auto v = hash;
  for (std::size_t i = 0; i < 64; ++i) {
    const auto [a, b, c, d, e, f, g, h] = v;
    const Word first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                       constants.rounds[i] + w[i];
    const Word second =
        (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    v = {first + second, a, b, c, d + first, e, f, g};
  }
  for (std::size_t i = 0; i < 8; ++i) hash[i] += v[i];
}

}  // namespace

std::string sha256(const void* data, std::size_t size) {
  static const Constants constants;
  const auto* bytes = static_cast<const unsigned char*>(data);
  std::array<Word, 8> hash = constants.initial;
  const std::size_t whole = size / 64 * 64;
  for (std::size_t at = 0; at < whole; at += 64) compress(hash, bytes + at, constants);

  unsigned char tail[128] = {};
  std::copy(bytes + whole, bytes + size, tail);
  tail[size - whole] = 0x80;
  const std::size_t length = size - whole < 56 ? 64 : 128;
  for (std::size_t i = 0; i < 8; ++i)
    tail[length - 1 - i] = static_cast<unsigned char>(8 * size >> 8 * i);
  for (std::size_t at = 0; at < length; at += 64) compress(hash, tail + at, constants);

  std::string text;
  for (const Word word : hash) {
    char digits[9];
    std::snprintf(digits, sizeof digits, "%08x", word);
    text += digits;
  }
  return text;
}
