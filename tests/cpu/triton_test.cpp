#include "cpu/simd/triton.hpp"

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "cpu/simd/on_target.hpp"
#include "shardrand/triton.hpp"

namespace shardrand::detail {
namespace {

using Results = std::array<std::vector<std::uint32_t>, 4>;

template <class Offset>
Block bits_of(TritonFunction function, std::uint64_t seed, Offset offset) {
  if (function == TritonFunction::randint) return triton::randint4x(seed, offset);
  return bit_cast<Block>(function == TritonFunction::rand ? triton::rand4x(seed, offset)
                                                          : triton::randn4x(seed, offset));
}

template <class Offset>
void expect_the_headers(TritonFunction function, bool shares_seed, unsigned result_count) {
  constexpr std::size_t count = 5003;
  std::vector<std::uint64_t> seeds;
  std::vector<Offset> offsets;
  Results expected;
  for (std::size_t i = 0; i < count; ++i) {
    const Block random = philox(1, 0, i);
    seeds.push_back(join(random[0], random[1]));
    offsets.push_back(static_cast<Offset>(join(random[2], random[3])));
    const Block bits = bits_of(function, seeds[shares_seed ? 0 : i], offsets[i]);
    for (unsigned row = 0; row < result_count; ++row) expected[row].push_back(bits[row]);
  }
  for (const std::int64_t target : runnable_targets()) {
    const OnTarget chosen(target);
    Results actual;
    TritonCall call{function, count, seeds.data(), shares_seed, offsets.data(), sizeof(Offset) == 8,
                    {}};
    for (unsigned row = 0; row < result_count; ++row) {
      actual[row].resize(count);
      call.results[row] = actual[row].data();
    }
    run(call);
    EXPECT_TRUE(actual == expected) << hwy::TargetName(target) << ", " << result_count;
  }
}

TEST(TritonOverArrays, GivesTheHeadersBits) {
  for (const auto function :
       {TritonFunction::randint, TritonFunction::rand, TritonFunction::randn}) {
    for (const bool shares_seed : {true, false}) {
      for (const unsigned result_count : {1U, 4U}) {
        expect_the_headers<std::uint32_t>(function, shares_seed, result_count);
        expect_the_headers<std::uint64_t>(function, shares_seed, result_count);
      }
    }
  }
}

}  // namespace
}  // namespace shardrand::detail
