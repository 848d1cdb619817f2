#include "helpers.hpp"
#include "shardrand/generator.hpp"

// The masks themselves are in the conformance suite.
namespace {

namespace sr = shardrand;
using Kernel = sr::AttentionKernel;

sr::Draw draw(double p, Kernel kernel, const sr::Shape& shape, const char* gpu = "a100") {
  return sr::Generator(sr::Gpu::named(gpu), 0)
      .draw(sr::AttentionMask{p, kernel}, sr::DType::float16, shape);
}

TEST(Attention, MovesTheOffsetAsEachKernelDoes) {
  EXPECT_EQ(draw(0.1, Kernel::flash, {3, 5, 7, 11}).increment(), 32U * 3 * 5);
  EXPECT_EQ(draw(0.1, Kernel::efficient, {3, 5, 7, 11}).increment(), 3U * 5 * 7 * 11 + 1);
  for (const Kernel kernel : {Kernel::flash, Kernel::efficient}) {
    EXPECT_EQ(draw(0, kernel, {3, 5, 7, 11}).increment(), 0U);
    EXPECT_EQ(draw(0.1, kernel, {3, 5, 0, 11}).increment(), 0U);
  }
}

TEST(Attention, RefusesWhatIsNotKnown) {
  EXPECT_REFUSED(draw(0.1, Kernel::cudnn, {1, 1, 8, 8}), "kernel", "cuDNN");
  EXPECT_REFUSED(draw(0.1, Kernel::flash, {1, 1, 8, 8}, "mi300x"), "gpu", "AMD");
  EXPECT_REFUSED(draw(0.1, Kernel::flash, {1, 8, 8}), "shape", "heads");
  EXPECT_REFUSED(draw(0.1, Kernel::flash, {1, 1, 1, 1 << 28}), "shape", "at most");
  for (const double p : {-0.1, 1.0, std::nan("")}) {
    EXPECT_REFUSED(draw(p, Kernel::efficient, {1, 1, 8, 8}), "p");
  }
}

TEST(Attention, EfficientScoresBeyond32BitsNeedARecentRelease) {
  const auto draw = [](int minor, std::int64_t heads, sr::AttentionKernel kernel) {
    return sr::Generator({sr::Gpu::named("a100"), sr::Torch(2, minor)}, 0)
        .draw(sr::AttentionMask{0.1, kernel}, sr::DType::boolean, {1, heads, 32768, 32768})
        .increment();
  };
  EXPECT_EQ(draw(13, 4, sr::AttentionKernel::efficient), 4ULL << 30);
  EXPECT_REFUSED(draw(13, 5, sr::AttentionKernel::efficient), "shape", "2^32 scores");
  EXPECT_EQ(draw(14, 5, sr::AttentionKernel::efficient), 5ULL << 30);
  EXPECT_EQ(draw(13, 5, sr::AttentionKernel::flash), 160U);
}

}  // namespace
