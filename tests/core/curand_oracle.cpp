#include "vendor_oracles.hpp"

#define QUALIFIERS static inline
#include <cuda_runtime_api.h>
#include <curand_kernel.h>

VendorDraws curand_draws(std::uint64_t seed, std::uint64_t subsequence, std::uint64_t offset) {
  curandStatePhilox4_32_10_t states[5];
  for (auto& state : states) curand_init(seed, subsequence, offset, &state);
  const float4 u = curand_uniform4(&states[0]);
  const float4 n = curand_normal4(&states[1]);
  const double2 wide_u = curand_uniform2_double(&states[2]);
  const double2 wide_n = curand_normal2_double(&states[3]);
  VendorDraws draws{
      {}, {u.x, u.y, u.z, u.w}, {n.x, n.y, n.z, n.w}, {wide_u.x, wide_u.y}, {wide_n.x, wide_n.y}};
  for (std::uint32_t& word : draws.words) word = curand(&states[4]);
  return draws;
}
