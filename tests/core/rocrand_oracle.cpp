#include <cmath>

#include "vendor_oracles.hpp"

#define FQUALIFIERS inline
#include <hip/hip_runtime.h>
#include <rocrand/rocrand_kernel.h>

VendorDraws rocrand_draws(std::uint64_t seed, std::uint64_t subsequence, std::uint64_t offset) {
  const rocrand_state_philox4x32_10 start(seed, subsequence, offset);
  const auto from_start = [&](auto draw) {
    rocrand_state_philox4x32_10 state = start;
    return draw(&state);
  };
  const float4 u = from_start([](auto* state) { return rocrand_uniform4(state); });
  const float4 n = from_start([](auto* state) { return rocrand_normal4(state); });
  const double2 wide_u = from_start([](auto* state) { return rocrand_uniform_double2(state); });
  const double2 wide_n = from_start([](auto* state) { return rocrand_normal_double2(state); });
  VendorDraws draws{
      {}, {u.x, u.y, u.z, u.w}, {n.x, n.y, n.z, n.w}, {wide_u.x, wide_u.y}, {wide_n.x, wide_n.y}};
  rocrand_state_philox4x32_10 state = start;
  for (std::uint32_t& word : draws.words) word = rocrand(&state);
  return draws;
}
