#include "shardrand/keys.hpp"

#include <cmath>

#include "helpers.hpp"
#include "io/dtypes.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;

static_assert(sr::fold_in(sr::Key{0}, 0) == sr::Key{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c});

std::vector<sr::Key> keys_in(const std::string& text) {
  const auto fields = split_words<std::uint64_t>(text);
  std::vector<sr::Key> keys;
  for (std::size_t i = 0; i < fields.size(); i += 2) keys.push_back({fields[i], fields[i + 1]});
  return keys;
}

TEST(Keys, DeriveAsInPyTorch) {
  int checked = 0;
  for (const auto& row : read_table("tables/keys.txt")) {
    std::vector<sr::Key> keys = keys_in(row[2]);
    if (row[0] == "split") {
      keys = sr::split(keys, std::stoi(row[3]));
    } else if (row[0] == "fold_in") {
      for (sr::Key& key : keys) key = sr::fold_in(key, std::stoull(row[3]));
    } else {
      continue;
    }
    EXPECT_EQ(keys, keys_in(row[4])) << row[0] << " of " << row[2];
    ++checked;
  }
  EXPECT_EQ(checked, 15);
}

// PyTorch's CPU build rounds the product before it adds, and calls the C library.
TEST(Keys, DrawAsInPyTorch) {
  int checked = 0;
  for (const auto& row : read_table("tables/keys.txt")) {
    if (row[0] != "uniform" && row[0] != "normal") continue;
    SCOPED_TRACE(row[0] + " " + row[3] + " " + row[5] + " of " + row[2]);
    const std::vector<sr::Key> keys = keys_in(row[2]);
    const sr::KeyBatch batch{keys.data(), split_words<std::int64_t>(row[1])};
    const auto parameters = split_words<double>(row[3]);
    const DType dtype = sr::io::parse_dtype("dtype", row[5]);
    const auto values_from = [&](auto distribution) {
      const sr::Shape shape = split_words<std::int64_t>(row[6]);
      return values_of(keys.size() == 1 ? sr::draw(keys[0], distribution, dtype, shape)
                                        : sr::draw(batch, distribution, dtype, shape));
    };
    const bool uniform = row[0] == "uniform";
    const std::vector<double> values = uniform
                                           ? values_from(sr::Uniform{parameters[0], parameters[1]})
                                           : values_from(sr::Normal{parameters[0], parameters[1]});
    const double epsilon = std::ldexp(1, 1 - sr::detail::facts(dtype).digits);
    const bool exact = uniform && (size_of(dtype) == 2 || parameters[1] - parameters[0] == 1);
    const auto expected = split_words<double>(row[4]);
    ASSERT_EQ(values.size(), expected.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double scale = uniform ? 1 : size_of(dtype) == 2 ? std::fabs(expected[i]) : 8;
      EXPECT_NEAR(values[i], expected[i], exact ? 0 : epsilon * scale) << i;
    }
    ++checked;
  }
  EXPECT_EQ(checked, 80);
}

TEST(Keys, IntegersAsInPyTorch) {
  for (const auto& row : read_table("tables/keyed_integers.txt")) {
    SCOPED_TRACE(row[0] + " from " + row[2] + " to " + row[3]);
    const DType dtype = sr::io::parse_dtype("dtype", row[0]);
    if (dtype == DType::uint64) continue;  // its bounds do not fit a RandInt; Python tests it
    const sr::Key key = keys_in(row[1]).at(0);
    const auto high =
        row[3] == "None" ? std::nullopt : std::optional<std::int64_t>(std::stoll(row[3]));
    const auto values = [&] {
      return values_of<std::int64_t>(
          row[2] == "None" ? sr::draw(key, sr::Bits{}, dtype, {7})
                           : sr::draw(key, sr::RandInt{std::stoll(row[2]), high}, dtype, {7}));
    };
    if (row[4] == "refused") {
      EXPECT_THROW(values(), sr::Error);
    } else {
      EXPECT_EQ(values(), split_words<std::int64_t>(row[4]));
    }
  }
  EXPECT_REFUSED(sr::draw(sr::Key{}, sr::Bits{}, DType::boolean, {2}), "dtype");
}

TEST(Keys, RefuseBadInput) {
  const std::vector<sr::Key> keys = sr::split(sr::Key{1}, 3);
  EXPECT_REFUSED(sr::split(keys[0], 0), "split");
  EXPECT_REFUSED(sr::split(keys, 1LL << 60), "split");
  EXPECT_REFUSED(sr::draw(keys[0], sr::Uniform{}, DType::int32, {2}), "dtype");
  EXPECT_REFUSED(sr::draw(keys[0], sr::Normal{0, -1}, DType::float32, {2}), "std");
  EXPECT_REFUSED(sr::draw({keys.data(), {3}}, sr::Normal{}, DType::float32, {3, 2}), "key", "(3,)");
  EXPECT_REFUSED(sr::draw({keys.data(), {3, 1}}, sr::Normal{}, DType::float32, {2, 3}), "key");
  EXPECT_REFUSED(sr::draw(sr::KeyBatch{nullptr, {3}}, sr::Normal{}, DType::float32, {3}), "key",
                 "null");
}

}  // namespace
