#include "shardrand/detail/plan/plan.hpp"
#include "helpers.hpp"

// Plans that no rule makes. A back end could not evaluate them, so they cannot be built.
namespace shardrand::detail {
namespace {

const scalar::UniformSampler<double> doubles{{}, Vendor::nvidia, 0, 1, 1};

TEST(Plan, DoublesGoOnlyToFloat64) {
  EXPECT_EQ(AnySampler(doubles, DType::complex128).dtype(), DType::complex128);
  for (const DType dtype : {DType::float32, DType::uint8, DType::int64}) {
    EXPECT_REFUSED(AnySampler(doubles, dtype), "dtype", "float64");
  }
}

TEST(Plan, AMappingUsesOnlyPlacesThatTheSamplerHas) {
  const Sections sections{{}, AnyMapping::of<PlanarMapping<4>>(), {256, 4}, Split::none(8)};
  EXPECT_REFUSED(Plan({doubles, DType::float64}, sections, {8}, {1}, 4), "mapping");
}

}  // namespace
}  // namespace shardrand::detail
