#include "shardrand/triton.hpp"

#include "helpers.hpp"

namespace {

namespace tl = shardrand::triton;

/// Fields: seed | offset's type | offset | randint4x | rand4x | randn4x | randint, rand and randn.
template <class Seed, class Offset>
void expect_row(Seed seed, Offset offset, const std::vector<std::string>& row) {
  SCOPED_TRACE(row[0] + " " + row[1] + " " + row[2]);
  for (unsigned i = 0; i < 4; ++i) {
    EXPECT_EQ(tl::randint4x(seed, offset)[i], split_words<std::uint32_t>(row[3]).at(i));
    EXPECT_EQ(tl::rand4x(seed, offset)[i], split_words<double>(row[4]).at(i));
    EXPECT_NEAR(tl::randn4x(seed, offset)[i], split_words<double>(row[5]).at(i), 2e-6);
  }
  const auto singles = split_words<double>(row[6]);
  EXPECT_EQ(tl::randint(seed, offset), singles.at(0));
  EXPECT_EQ(tl::rand(seed, offset), singles.at(1));
  EXPECT_NEAR(tl::randn(seed, offset), singles.at(2), 2e-6);
}

TEST(Triton, MatchesItsInterpreter) {
  for (const auto& row : read_table("tables/triton.txt")) {
    const std::int64_t seed = std::stoll(row[0]);
    const std::int64_t offset = std::stoll(row[2]);
    const auto with = [&](auto typed_offset) {
      if (seed != static_cast<std::int32_t>(seed)) return expect_row(seed, typed_offset, row);
      expect_row(static_cast<std::int32_t>(seed), typed_offset, row);
    };
    row[1] == "int32" ? with(static_cast<std::int32_t>(offset)) : with(offset);
  }
}

// A GPU's sine and logarithm have their own errors on top, of about one last place each.
TEST(Triton, NormalsAreCloseToTheExactFormulaInTheTails) {
  for (std::uint32_t first : {0U, 300U, 5000U, 0x7FFFFFFFU, 0xFFFFFFFFU}) {
    for (std::uint32_t second = 0; second < 1U << 31; second += 1'000'003) {
      const double u = std::max(shardrand::detail::scalar::triton_uniform(first), 1e-7F);
      const double angle = 0x1.921fb6p+2F * shardrand::detail::scalar::triton_uniform(second);
      const auto [cosine, sine] = shardrand::detail::scalar::triton_normals(first, second);
      ASSERT_NEAR(cosine, std::sqrt(-2 * std::log(u)) * std::cos(angle), 1.2e-6);
      ASSERT_NEAR(sine, std::sqrt(-2 * std::log(u)) * std::sin(angle), 1.2e-6);
    }
  }
}

}  // namespace
