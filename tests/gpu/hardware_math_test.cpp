// On its own vendor's GPU, GPU math calls the hardware. It must stay near the portable functions.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "on_device.hpp"

namespace {

namespace sr = shardrand;

constexpr std::size_t size = 1 << 20;

template <class Real, class Distribution>
std::vector<Real> values(const Distribution& distribution, sr::Math math) {
  const DeviceBytes out(size * sizeof(Real));
  sr::Generator generator({current_gpu(Platform::Backend{}), math}, 1);
  fill(Platform::Backend{}, generator, distribution, {out.data(), sr::dtype_of<Real>, {size}});
  std::vector<Real> result(size);
  std::memcpy(result.data(), out.read().data(), size * sizeof(Real));
  return result;
}

/// How many values lie further apart than `tolerance`, once `scale` has evened out their errors.
template <class Real, class Distribution>
int outliers(const Distribution& distribution, double tolerance, double (*scale)(double)) {
  const std::vector<Real> hardware = values<Real>(distribution, sr::Math::gpu);
  const std::vector<Real> portable = values<Real>(distribution, sr::Math::portable);
  int count = 0;
  for (std::size_t i = 0; i < size; ++i) {
    count += std::fabs(scale(hardware[i]) - scale(portable[i])) <= tolerance ? 0 : 1;
  }
  return count;
}

template <class Real>
void expect_within(double tolerance) {
  const auto same = [](double x) { return x; };
  EXPECT_EQ(outliers<Real>(sr::Normal{}, tolerance, same), 0);
  EXPECT_EQ(outliers<Real>(sr::Exponential{}, tolerance, same), 0);
  EXPECT_EQ(outliers<Real>(sr::LogNormal{0, 1}, tolerance, std::log), 0);
  // A count moves by one where the quotient lies within its error of an integer.
  EXPECT_EQ(outliers<Real>(sr::Geometric{0.3}, 1, same), 0);
  EXPECT_LE(outliers<Real>(sr::Geometric{0.3}, 0, same), size * tolerance);
  // Near a pole the tangent's sign is in doubt too, so angles are compared by their sines.
  const auto on_circle = [](double x) { return std::sin(2 * std::atan(x)); };
  EXPECT_EQ(outliers<Real>(sr::Cauchy{}, tolerance, on_circle), 0);
}

// The bounds leave room above the vendors' documented errors, which are near 2^-21 in float32.
TEST(HardwareMath, StaysNearPortableMath) {
  if (const std::string obstacle = missing_gpu(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  expect_within<float>(1e-4);
  expect_within<double>(1e-12);
}

}  // namespace
