#include "shardrand/typed_draw.hpp"

#include <complex>
#include <memory>
#include <numeric>

#include "cases.hpp"
#include "helpers.hpp"

namespace {

namespace sr = shardrand;
using sr::DType;
using Noise = sr::TypedDraw<sr::Normal, float>;

static_assert(std::is_trivially_copyable_v<Noise> && sizeof(Noise) < sizeof(sr::Draw));

class Typed : public testing::Test {
 protected:
  template <class Distribution>
  sr::Draw draw(const Distribution& distribution, DType dtype, const sr::Shape& shape = {10}) {
    return generator_.draw(distribution, dtype, shape);
  }

 private:
  sr::Generator generator_{sr::Gpu::named("nvidia:1:256"), 0};
};

TEST_F(Typed, RefusesADrawOfAnotherKind) {
  EXPECT_REFUSED(Noise(draw(sr::Uniform{}, DType::float32)), "draw",
                 "expected Normal in float32, got Uniform in float32");
  EXPECT_REFUSED(Noise(draw(sr::Normal{}, DType::bfloat16).slice({{2}})), "draw",
                 "got Normal in bfloat16");
  EXPECT_REFUSED(Noise(draw(sr::Normal{}, DType::complex64)), "draw", "complex64");
  // These two pairs share their samplers.
  using Mask = sr::TypedDraw<sr::DropoutMask, bool>;
  EXPECT_REFUSED(Mask(draw(sr::Bernoulli{}, DType::boolean)), "draw", "got Bernoulli");
  using Bounded = sr::TypedDraw<sr::RandInt, std::int64_t>;
  EXPECT_REFUSED(Bounded(draw(sr::Random{}, DType::int64)), "draw", "got Random");
}

TEST_F(Typed, RefusesWorkersAndNumbersOutOfRange) {
  const Noise noise(draw(sr::Normal{}, DType::float32));
  const auto never = [](std::int64_t /*number*/, float /*element*/) { FAIL(); };
  for (const auto& range : {std::pair{-1, 2}, {2, 2}, {0, 0}}) {
    EXPECT_REFUSED(noise.for_each(range.first, range.second, never), "worker");
  }
  EXPECT_REFUSED(noise.at(10), "index");
  EXPECT_REFUSED(noise.at(-1), "index");
  noise.for_each(INT64_MAX - 1, INT64_MAX, never);
  Noise(draw(sr::Normal{}, DType::float32, {3, 0})).for_each(0, 1, never);
}

TEST_F(Typed, WorkersGetEqualShares) {
  const Noise noise(draw(sr::Normal{}, DType::float32, {1 << 20}));
  for (std::int64_t worker = 0; worker < 4; ++worker) {
    std::int64_t count = 0;
    noise.for_each(worker, 4, [&](std::int64_t /*number*/, float /*element*/) { ++count; });
    EXPECT_EQ(count, 1 << 18);
  }
}

/// Copies a draw into an array through vectors, by way of the array's own numbers.
template <class Distribution, class T, int Width>
void expect_vectors_give_the_draw(const sr::Draw& draw, cases::Dice& dice) {
  const sr::TypedDraw<Distribution, T, Width> typed(draw);
  const auto size = static_cast<std::size_t>(draw.numel());
  const auto shift = static_cast<std::size_t>(dice.between(0, 1));
  std::vector<std::int32_t> numbers(shift + size);
  std::iota(numbers.begin(), numbers.end(), -static_cast<int>(shift));
  const auto out = std::make_unique<T[]>(shift + size);
  std::vector<int> visits(size);
  const auto workers = dice.one_of<std::int64_t>({1, 7, 300});
  for (std::int64_t worker = 0; worker < workers; ++worker) {
    typed.for_each(
        worker, workers, [&](auto at) { return at.load(numbers.data() + shift); },
        [&](auto at, auto elements, auto loaded) {
          for (int i = 0; i < Width; ++i) {
            ASSERT_EQ(loaded[i], at.has(i) ? at[i] : 0);
            visits.at(static_cast<std::size_t>(at[i])) += at.has(i) ? 1 : 0;
          }
          at.store(out.get() + shift, elements);
        });
  }
  ASSERT_EQ(visits, std::vector(size, 1));
  for (std::size_t i = 0; i < size; ++i) {
    ASSERT_EQ(out[shift + i], typed.at(static_cast<std::int64_t>(i))) << i;
  }
}

TEST_F(Typed, VectorsHaveEachElementOnce) {
  cases::Dice dice(1);
  for (int trial = 0; trial < 300; ++trial) {
    cases::Op op = dice.op(6000);
    const sr::Range rows{dice.between(0, op.shape.empty() ? 0 : op.shape[0] / 2)};
    const auto part = [&](const cases::Sampler& sampler) {
      op.sampler = sampler;
      return op.shape.empty() ? op.draw() : op.draw().slice({rows});
    };
    SCOPED_TRACE(op.describe());
    expect_vectors_give_the_draw<sr::Uniform, float, 4>(
        part({"rand", sr::Uniform{}, DType::float32, 4}), dice);
    expect_vectors_give_the_draw<sr::Uniform, std::complex<double>, 4>(
        part({"rand", sr::Uniform{}, DType::complex128, 2}), dice);
    expect_vectors_give_the_draw<sr::DropoutMask, bool, 8>(
        part({"dropout", sr::DropoutMask{}, DType::bfloat16, 4}), dice);
  }
}

TEST_F(Typed, FourVectorsAreLoadedBeforeAnyIsUsed) {
  const auto expect_four_ahead = [](const auto& typed) {
    std::string calls;
    typed.for_each(
        0, 1, [&](auto /*at*/) { return (calls += 'L').size(); },
        [&](auto /*at*/, auto /*elements*/, std::size_t /*loaded*/) { calls += 'U'; });
    ASSERT_EQ(calls.size(), 2 * (1 << 14) / 4U);
    for (std::size_t i = 0; i < calls.size(); i += 8) ASSERT_EQ(calls.substr(i, 8), "LLLLUUUU");
  };
  expect_four_ahead(
      sr::TypedDraw<sr::Uniform, float, 4>(draw(sr::Uniform{}, DType::float32, {1 << 14})));
  expect_four_ahead(
      sr::TypedDraw<sr::DropoutMask, bool, 4>(draw(sr::DropoutMask{}, DType::float32, {1 << 14})));
}

}  // namespace
