// A new mapping and a new tensor op are a rule and a row. No back end's file knows of these.
#include <Random123/philox.h>
#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "platform.hpp"
#include "shardrand/shardrand.hpp"

namespace sr = shardrand;

template <>
inline constexpr const char* sr::detail::name_of<toys::Words> = "Words";
template <>
inline constexpr const char* sr::detail::name_of<toys::Op> = "Op";

namespace toys {

constexpr std::uint32_t slots = 256;

struct Rule {
  static constexpr detail::Tracked tracked = detail::Tracked::yes;
  std::optional<Op> op;
  sr::DType dtype;
};

Rule rule(Words /*words*/, sr::DType dtype, const sr::Profile& /*profile*/) {
  return {std::nullopt, dtype};
}
Rule rule(Op op, sr::DType dtype, const sr::Profile& /*profile*/) { return {op, dtype}; }

detail::PlannedOp plan(const Rule& rule, const sr::Shape& shape, const sr::Strides& strides,
                       const sr::Profile& /*profile*/, const detail::PhiloxState& state) {
  const bool counts = rule.op && rule.op->counts;
  const auto mapping = counts ? detail::AnyMapping::of<detail::PointwiseMapping<1>>()
                              : detail::AnyMapping::of<Mapping>();
  detail::Plan whole(
      detail::integer_sampler(0, 0, false, sr::DType::int64),
      {state, mapping, {slots, 4}, detail::Split::none(static_cast<detail::Index>(numel(shape)))},
      shape, strides, 4);
  if (counts) whole.end_in(Count{}, rule.dtype);
  if (rule.op && !counts) whole.end_in(Scale{0.5F}, rule.dtype);
  return {whole, strides, 4};
}

}  // namespace toys

namespace {

constexpr std::uint32_t seed = 77, offset = 8;
constexpr std::int64_t rows = 50, columns = 70, first_column = 35, width = columns - first_column;

std::uint32_t toy_word(std::int64_t index) {
  const auto within = static_cast<std::uint32_t>(index % (3L * toys::slots));
  const auto iteration = static_cast<std::uint32_t>(index / (3L * toys::slots));
  return r123::Philox4x32_R<9>()({{offset, 5, iteration, toys::slots - 1 - within / 3}},
                                 {{seed, 0}})[3 - within % 3];
}

int words_until(std::int64_t index, float limit) {
  for (std::uint32_t count = 0;; ++count) {
    const auto block = r123::Philox4x32()(
        {{(offset + count) / 4, 0, static_cast<std::uint32_t>(index), 0}}, {{seed, 0}});
    if (static_cast<float>(block[count % 4] % 256) <= limit) return static_cast<int>(count) + 1;
  }
}

/// Each test draws the right half of the columns.
template <class Distribution>
sr::Draw shard_of(const Distribution& distribution, sr::DType dtype) {
  sr::Generator generator(sr::Gpu::named("t4"), sr::State{seed, offset});
  return generator.draw(distribution, dtype, {{rows, columns}, sr::Mesh{2}, {sr::shard(1)}, 1},
                        sr::Seeding::single_device);
}
std::int64_t index_of(std::size_t number) {
  const auto i = static_cast<std::int64_t>(number);
  return i / width * columns + first_column + i % width;
}

template <class Backend>
class Extension : public testing::Test {
  void SetUp() override { emulated::install(); }
};
using Backends = testing::Types<sr::Serial, sr::Cpu, emulated::Emulated>;
TYPED_TEST_SUITE(Extension, Backends, );

TYPED_TEST(Extension, AMappingWithoutPlanes) {
  const sr::Draw draw = shard_of(toys::Words{}, sr::DType::int64);
  const sr::TypedDraw<toys::Words, std::int64_t> typed(draw);
  std::vector<std::int64_t> words(rows * width);
  sr::fill(TypeParam{}, draw, {words, draw.shape()});
  for (std::size_t i = 0; i < words.size(); ++i) ASSERT_EQ(words[i], toy_word(index_of(i))) << i;
  typed.for_each(0, 1,
                 [&](std::int64_t i, std::int64_t word) { ASSERT_EQ(word, words.data()[i]); });
}

TYPED_TEST(Extension, ATensorOpOfTwoInputs) {
  const sr::Draw draw = shard_of(toys::Op{false}, sr::DType::float64);
  std::vector<float> scale(width);
  std::vector<double> shift(rows);
  std::iota(scale.begin(), scale.end(), 0.0F);
  std::iota(shift.begin(), shift.end(), 100.0);
  std::vector<double> out(rows * width);
  sr::fill(TypeParam{}, draw, {scale.data(), {width}}, {shift.data(), {rows, 1}},
           {out, draw.shape()});
  for (std::size_t i = 0; i < out.size(); ++i) {
    ASSERT_EQ(out[i],
              toy_word(index_of(i)) % 256 * double{scale[i % width]} + shift[i / width] + 0.5)
        << i;
  }
  EXPECT_THROW(sr::fill(TypeParam{}, draw, {scale.data(), {width}}, {out, draw.shape()}),
               sr::Error);
}

TYPED_TEST(Extension, ATensorOpThatTakesAnEngine) {
  const sr::Draw draw = shard_of(toys::Op{true}, sr::DType::int32);
  std::vector<float> limit(width);
  std::iota(limit.begin(), limit.end(), 10.0F);
  std::vector<std::int32_t> counts(rows * width);
  sr::fill(TypeParam{}, draw, {limit.data(), {width}}, {counts, draw.shape()});
  for (std::size_t i = 0; i < counts.size(); ++i)
    ASSERT_EQ(counts[i], words_until(index_of(i), limit[i % width])) << i;
}

}  // namespace
