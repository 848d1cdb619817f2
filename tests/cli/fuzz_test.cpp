#include "fuzz.hpp"

#include "helpers.hpp"

TEST(Fuzzer, SeedsAndFindings) {
  for (const auto& row : read_table("cli/fuzz_seeds.txt")) {
    EXPECT_EQ(accepts(row[1]), row[0] == "accepted") << row[1];
  }
}
