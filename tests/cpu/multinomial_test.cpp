#include <algorithm>
#include <cmath>
#include <numeric>

#include "cases.hpp"
#include "helpers.hpp"
#include "shardrand/cpu.hpp"

namespace {

namespace sr = shardrand;
using Samples = std::vector<std::int64_t>;

const sr::Gpu small_gpu = sr::Gpu::named("nvidia:1:256");

template <class Source, class Weight>
Samples sample(Source&& source, const std::vector<Weight>& weights, std::int64_t rows,
               std::int64_t count) {
  Samples samples(static_cast<std::size_t>(rows * count));
  const sr::Shape shape{rows, static_cast<std::int64_t>(weights.size()) / rows};
  multinomial(sr::Cpu{}, source, {weights.data(), shape}, {samples, {rows, count}});
  return samples;
}

/// As PyTorch does it, with a whole tensor of noise.
template <class Weight>
void expect_the_largest_ratios(const sr::Profile& profile, std::int64_t rows, std::int64_t columns,
                               std::int64_t count) {
  cases::Dice dice(1);
  std::vector<Weight> weights(static_cast<std::size_t>(rows * columns));
  for (Weight& weight : weights) weight = Weight(static_cast<float>(dice.between(1, 50)));
  sr::Generator generator(profile, 3);
  sr::Generator twin = generator;
  std::vector<double> ratios =
      values_of(twin.draw(sr::Exponential{}, sr::dtype_of<Weight>, {rows, columns}));
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    ratios[i] = sr::detail::stored_as<double>(
        sr::dtype_of<Weight>, sr::detail::number_cast<double>(weights[i]) / ratios[i]);
  }
  Samples expected;
  for (auto row = ratios.begin(); row != ratios.end(); row += columns) {
    Samples order(static_cast<std::size_t>(columns));
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return row[a] > row[b]; });
    expected.insert(expected.end(), order.begin(), order.begin() + count);
  }
  EXPECT_EQ(sample(generator, weights, rows, count), expected) << rows << " by " << columns;
  EXPECT_EQ(generator.offset(), twin.offset());
}

TEST(Multinomial, TakesTheLargestRatios) {
  for (const sr::Profile& profile : {sr::Profile{small_gpu}, {small_gpu, sr::Torch(2, 16)}}) {
    expect_the_largest_ratios<float>(profile, 3, 9001, 1);
    expect_the_largest_ratios<float>(profile, 900, 7, 7);
    expect_the_largest_ratios<double>(profile, 2, 5000, 40);
    expect_the_largest_ratios<sr::BFloat16>(profile, 5, 3000, 500);  // with many ties
    expect_the_largest_ratios<sr::Float16>(profile, 1, 1, 1);
  }
}

TEST(Multinomial, EachRowCanHaveItsOwnGenerator) {
  const std::vector<float> row(5000, 1);
  sr::Generator first(small_gpu, 1);
  sr::Generator second({sr::Gpu::named("a100"), sr::Torch(2, 16)}, 2);
  sr::Generator twins[] = {first, second};
  Samples expected;
  for (const int twin : {0, 1, 0}) {
    for (const std::int64_t column : sample(twins[twin], row, 1, 2)) expected.push_back(column);
  }
  EXPECT_EQ(sample(std::vector{&first, &second, &first}, std::vector<float>(15000, 1), 3, 2),
            expected);
  EXPECT_EQ(first.offset(), twins[0].offset());
  EXPECT_EQ(second.offset(), twins[1].offset());
  EXPECT_REFUSED(sample(std::vector{&first}, row, 2, 1), "generators", "each row");
}

TEST(Multinomial, EachRowCanHaveItsOwnStateInMemory) {
  const std::vector<float> weights(10000, 1);
  sr::State states[] = {{1, 4}, {~0ULL, 1ULL << 63}};
  sr::Generator first(small_gpu, states[0]);
  sr::Generator second(small_gpu, states[1]);
  const sr::StateBatch batch{small_gpu, {&states->seed, {2}, {2}}, {&states->offset, {2}, {2}}};
  EXPECT_EQ(sample(batch, weights, 2, 3), sample(std::vector{&first, &second}, weights, 2, 3));
  EXPECT_EQ(states[1], second.state());

  states[1].offset = 6;
  EXPECT_REFUSED(sample(batch, weights, 2, 3), "offset", "multiple of 4");
  EXPECT_EQ(states[0], first.state());
}

TEST(Multinomial, KeysSampleInProportionAndRowsAreIndependent) {
  constexpr std::int64_t rows = 20000;
  const std::vector<sr::Key> keys = sr::split(sr::Key{4}, rows);
  const std::vector<double> row{1, 0, 2, 7};
  std::vector<double> weights;
  for (std::int64_t i = 0; i < rows; ++i) weights.insert(weights.end(), row.begin(), row.end());
  const Samples samples = sample(sr::KeyBatch{keys.data(), {rows}}, weights, rows, 1);
  for (std::size_t column = 0; column < row.size(); ++column) {
    const double share = row[column] / 10;
    const auto count = static_cast<double>(std::count(samples.begin(), samples.end(), column));
    EXPECT_NEAR(count, rows * share, 4 * std::sqrt(rows * share * (1 - share)));
  }
  for (std::size_t i = 0; i < 50; ++i) {
    EXPECT_EQ(sample(sr::KeyBatch{&keys[i], {1}}, row, 1, 1)[0], samples[i]);
  }
  EXPECT_REFUSED(sample(sr::KeyBatch{keys.data(), {1}}, row, 2, 1), "key", "each row");
}

TEST(Multinomial, RefusesInPyTorchsWordsAndMovesNothing) {
  sr::Generator generator(small_gpu, 1);
  Samples out(2, -7);
  const auto run = [&](std::vector<float> weights, const sr::Shape& shape,
                       bool replacement = false) {
    multinomial(sr::Cpu{}, generator, sr::View{weights, {shape[0], 4 / shape[0]}}, {out, shape},
                replacement);
  };
  for (const float bad : {-1.0F, INFINITY, NAN}) {
    EXPECT_REFUSED(run({1, 1, bad, 1}, {2, 1}), "weights", "either `inf`, `nan` or element < 0");
  }
  EXPECT_REFUSED(run({1, 1, 0, -0.0F}, {2, 1}), "weights", "(sum of probabilities <= 0) in row 1");
  EXPECT_REFUSED(run({1, -1, 1, 1}, {1, 2}, true), "weights", "element < 0");
  EXPECT_REFUSED(sample(generator, std::vector<float>{1, 1}, 1, 3), "num_samples", "n_sample >");
  EXPECT_REFUSED(sample(generator, std::vector<float>{1, 1}, 1, 0), "num_samples", "<= 0");
  EXPECT_REFUSED(sample(generator, std::vector<int>{1, 1}, 1, 1), "dtype");
  EXPECT_EQ(out, Samples(2, -7));
  EXPECT_EQ(generator.offset(), 0U);
}

TEST(BernoulliOfATensor, RefusesBeforeItWritesOrMoves) {
  sr::Generator generator(small_gpu, 1);
  std::vector<float> out(3, -7);
  for (const float bad : {-0.1F, 1.1F, NAN}) {
    const float p[] = {0.5, 0.5, bad};
    EXPECT_REFUSED(bernoulli(sr::Cpu{}, generator, {p, {3}}, out), "p", "from 0 to 1");
    EXPECT_REFUSED(bernoulli(sr::Cpu{}, generator, {p, {2}}, out), "p", "broadcasts");
  }
  EXPECT_EQ(out, std::vector<float>(3, -7));
  EXPECT_EQ(generator.offset(), 0U);
}

TEST(BernoulliOfATensor, MayOverlapItsOutputOnlyAsAWhole) {
  sr::Generator generator(small_gpu, 1);
  std::vector<float> p{0, 1, 1, 0};
  const sr::View out{p, {2, 2}};
  EXPECT_REFUSED(bernoulli(sr::Cpu{}, generator, {p.data(), {2}}, out), "p", "a copy");
  EXPECT_REFUSED(bernoulli(sr::Cpu{}, generator, {p.data(), {2, 2}, {1, 2}}, out), "p", "a copy");
  bernoulli(sr::Cpu{}, generator, out, out);
  bernoulli(sr::Cpu{}, generator, {p.data(), {2}}, {p.data() + 2, {2}});
  EXPECT_EQ(p, (std::vector<float>{0, 1, 0, 1}));
}

TEST(BernoulliOfATensor, ThreadsChangeNoValue) {
  constexpr std::int64_t size = (1 << 19) + 5;
  const float half = 0.5;
  std::vector<std::uint8_t> out(size);
  sr::Generator generator(small_gpu, 1);
  bernoulli(sr::Cpu{2}, generator, {&half, {}}, out);
  for (std::size_t i = 0; i < size; i += i + 97 < size ? 97 : 1) {
    ASSERT_EQ(out[i], oracle::philox(1, i / 4, 0)[i % 4] <= 0x80000080 ? 1 : 0) << i;
  }
}

}  // namespace
