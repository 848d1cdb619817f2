#pragma once

#include <array>
#include <cstdint>

// The vendors' own generators, compiled for the host. Their logarithms and sines are the C
// library's, not a GPU's.
struct VendorDraws {
  std::array<std::uint32_t, 9> words;
  std::array<float, 4> uniforms, normals;
  std::array<double, 2> wide_uniforms, wide_normals;
};

/// Each member starts afresh from the same state.
VendorDraws curand_draws(std::uint64_t seed, std::uint64_t subsequence, std::uint64_t offset);
VendorDraws rocrand_draws(std::uint64_t seed, std::uint64_t subsequence, std::uint64_t offset);
