// What normals of both precisions share, for one Highway target.

/// The last pass of normals. `length(slot)` gives their radii, and `direction(slot)` their sines
/// and cosines. With one side, it has only the sines and their place.
template <int Sides, class Real, class Length, class Direction>
SHARDRAND_LANE_FN void store_normals(const NormalSampler<Real> sampler, const Length& length,
                                     const Direction& direction, std::uint32_t slots,
                                     void* const* places, Stores stores) {
  const bool is_standard = sampler.mean == 0 && sampler.std == 1;
  auto* const first = static_cast<Real*>(places[0]);
  auto* const second = static_cast<Real*>(places[Sides - 1]);
  for (std::uint32_t slot = 0; slot < slots; slot += lane_count) {
    const Lanes<Real> radius = length(slot);
    const Pair<Lanes<Real>> sides = direction(slot);
    const auto put = [&](const Lanes<Real>& side, Real* out) HWY_ATTR {
      if (out == nullptr) return;
      store(is_standard ? fma(side, radius, sampler.mean)
                        : fma(side * radius, sampler.std, sampler.mean),
            out + slot, stores);
    };
    put(sides.first, first);
    if constexpr (Sides == 2) put(sides.second, second);
  }
}
