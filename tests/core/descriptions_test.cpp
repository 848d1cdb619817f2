#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>

#include "cases.hpp"
#include "helpers.hpp"

// States, profiles, dtypes, shapes and views.
namespace {

namespace sr = shardrand;
using sr::DType;

cases::Bytes state_bytes(std::size_t filler, std::size_t size) {
  cases::Bytes bytes(filler, 0xFF);
  bytes.insert(bytes.end(), {42, 1, 0, 0, 0, 0, 0, 0x80, 8, 0, 0, 0, 1, 0, 0, 0});
  bytes.resize(filler + size);
  return bytes;
}

sr::State load(const cases::Bytes& bytes) {
  return sr::State::from_bytes(bytes.data(), bytes.size());
}

TEST(State, LoadsEverySizeThatPyTorchHasSaved) {
  const sr::State state{0x800000000000012A, 0x100000008};
  for (const std::size_t filler : {0U, 800U}) {
    EXPECT_EQ(load(state_bytes(filler, 16)), state);
    EXPECT_EQ(load(state_bytes(filler, 8)), (sr::State{state.seed, 0}));
  }
  const auto saved = state.to_bytes();
  EXPECT_EQ(cases::Bytes(saved.begin(), saved.end()), state_bytes(0, 16));
}

TEST(State, RefusesOtherBytes) {
  for (const std::size_t size : {0U, 15U, 17U, 800U, 824U}) {
    EXPECT_REFUSED(load(cases::Bytes(size)), "state", "16 or 8 bytes");
  }
  EXPECT_REFUSED(load(cases::Bytes(5056)), "state", "Mersenne Twister");
  cases::Bytes misaligned(16);
  misaligned[8] = 2;
  EXPECT_REFUSED(load(misaligned), "state", "multiple of 4, got 2");
}

TEST(State, ViewsAliasItsBytes) {
  sr::State state{1, 4};
  EXPECT_EQ(state.seed_view().shape(), sr::Shape{1});
  EXPECT_EQ(state.seed_view().dtype(), DType::int64);
  *static_cast<std::int64_t*>(state.seed_view().data()) = -1;
  *static_cast<std::int64_t*>(state.offset_view().data()) += 8;
  EXPECT_EQ(state, (sr::State{UINT64_MAX, 12}));

  float wrong = 0;
  EXPECT_REFUSED(sr::StateTensors({&wrong, {1}}, state.offset_view()), "seed", "float32");
  EXPECT_REFUSED(sr::StateTensors(state.seed_view(), {&state.seed, {2}}), "offset", "(2,)");
  EXPECT_REFUSED(sr::StateTensors(state.seed_view(), state.seed_view()), "offset");
}

TEST(Gpu, ReadsNamesAsDriversPrintThem) {
  for (const auto& [name, size] : std::vector<std::pair<std::string, std::string>>{
           {"NVIDIA H100 80GB HBM3", "nvidia:132:2048"},
           {"NVIDIA H100 PCIe", "nvidia:114:2048"},
           {"H100-SXM5-80GB", "nvidia:132:2048"},
           {"NVIDIA A100-SXM4-80GB", "nvidia:108:2048"},
           {"NVIDIA A100 80GB PCIe", "nvidia:108:2048"},
           {"NVIDIA A10", "nvidia:72:1536"},
           {"NVIDIA A10G", "nvidia:80:1536"},
           {"Tesla T4", "nvidia:40:1024"},
           {"Tesla V100-SXM2-16GB", "nvidia:80:2048"},
           {"NVIDIA GeForce RTX 4090", "nvidia:128:1536"},
           {"rtx4090", "nvidia:128:1536"},
           {"NVIDIA GeForce RTX 4090 D", "nvidia:114:1536"},
           {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "nvidia:188:1536"},
           {"AMD Instinct MI300X", "amd:304:2048"},
           {"AMD Radeon PRO W7900", "amd:48:2048"},
           {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "nvidia:188:1536"},
           {"NVIDIA B300 SXM6 AC", "nvidia:148:2048"},
           {"AMD Instinct MI300X VF", "amd:304:2048"},
           {"NVIDIA H800", "nvidia:132:2048"},
           {"NVIDIA H800 PCIe", "nvidia:114:2048"},
           {"H100 PCIe 80 GB HBM3", "nvidia:114:2048"},
           {"NVIDIA GH200 480GB", "nvidia:132:2048"},
           {"A100 85GB", "nvidia:108:2048"},
           {"RTX 4090 25GB", "nvidia:128:1536"},
           {"A10G 22GB", "nvidia:80:1536"},
           {"RTX 4090 24GB", "nvidia:128:1536"},
           {"RTX 4090 16GB", "nvidia:76:1536"},
           {"NVIDIA GeForce RTX 4090 Laptop GPU", "nvidia:76:1536"},
           {"RTX 5090 24GB", "nvidia:82:1536"},
           {"GeForce RTX 3080 12GB", "nvidia:70:1536"},
           {"NVIDIA TITAN RTX", "nvidia:72:1024"},
           {"NVIDIA GH200 144G HBM3e", "nvidia:132:2048"},
           {"Tesla V100S-PCIE-32GB", "nvidia:80:2048"},
           {"NVIDIA A2", "nvidia:10:1536"},
           {"Quadro RTX 6000", "nvidia:72:1024"},
           {"NVIDIA RTX 6000D", "nvidia:156:1536"},
           {"NVIDIA RTX A2000 12GB", "nvidia:26:1536"},
           {"NVIDIA RTX A2000 8GB Laptop GPU", "nvidia:20:1536"},
           {"NVIDIA RTX A4500", "nvidia:56:1536"},
           {"NVIDIA RTX 4000 SFF Ada Generation", "nvidia:48:1536"},
           {"NVIDIA RTX 5000 Ada Generation", "nvidia:100:1536"},
           {"NVIDIA RTX 5000 Ada Generation Laptop GPU", "nvidia:76:1536"},
           {"NVIDIA RTX PRO 4000 Blackwell SFF Edition", "nvidia:70:1536"},
           {"GeForce GTX 1060 3GB", "nvidia:9:2048"},
           {"GeForce GTX 1060 6GB", "nvidia:10:2048"},
           {"NVIDIA GeForce RTX 5050", "nvidia:20:1536"},
           {"NVIDIA GeForce RTX 5090 D v2", "nvidia:170:1536"},
           {"AMD Instinct MI300X HF", "amd:304:2048"},
           {"AMD Instinct MI325X VF", "amd:304:2048"},
           {"AMD Instinct MI355X VF", "amd:256:2048"},
           {"AMD Radeon AI PRO R9700", "amd:32:2048"},
           {"AMD Radeon RX 9070", "amd:28:2048"},
           {"AMD Radeon RX 7900 GRE", "amd:40:2048"},
           {"AMD Radeon(TM) 8060S Graphics", "amd:20:2048"},
           {"AMD:1:256", "amd:1:256"}}) {
    EXPECT_EQ(to_string(sr::Gpu::named(name)), size) << name;
  }
  // The space makes each go the way of a driver's name.
  for (const std::string& name : sr::Gpu::names()) {
    EXPECT_EQ(sr::Gpu::named(name + " "), sr::Gpu::named(name)) << name;
  }
}

TEST(Gpu, NeverGuesses) {
  EXPECT_REFUSED(sr::Gpu::named("h100"), "gpu", "h100-sxm, h100-pcie, h100-nvl");
  EXPECT_REFUSED(sr::Gpu::named("AMD Instinct MI250X/MI250"), "gpu", "mi250, mi250x");
  EXPECT_REFUSED(sr::Gpu::named("NVIDIA GeForce RTX 3080"), "gpu", "rtx-3080-12gb (with 68, 70");
  EXPECT_REFUSED(sr::Gpu::named("GeForce GTX 1060"), "gpu", "gtx-1060-3gb, gtx-1060-6gb");
  EXPECT_REFUSED(sr::Gpu::named("AMD Instinct MI50/MI60"), "gpu", "mi50, mi60 (with 60, 64");
  EXPECT_REFUSED(sr::Gpu::named("AMD Instinct MI60 / MI50"), "gpu", "mi50, mi60 (with 60, 64");
  EXPECT_REFUSED(sr::Gpu::named("Voodoo 2"), "gpu", "p.multi_processor_count");
  for (const char* name : {"",
                           "NVIDIA",
                           "A100-20GB",
                           "NVIDIA A100-SXM-64GB",
                           "RTX 3080 16GB",
                           "H100 SXM PCIe",
                           "NVIDIA GeForce RTX 3050 6GB Laptop GPU",
                           "RTX 2080 Max-Q",
                           "A100 VF",
                           "GTX TITAN",
                           "AMD A10",
                           "NVIDIA A100-SXM4-40GB MIG 1g.5gb",
                           "Radeon RX 9070 GRE",
                           "AMD Radeon RX 7600M XT",
                           "AMD Radeon RX 6800/6800 XT / 6900 XT",
                           "NVIDIA GH200 144G HBM3e MIG 1g.18gb",
                           "NVIDIA H100 144G HBM3e",
                           "NVIDIA RTX A4500 Laptop GPU",
                           "NVIDIA RTX 5000 Ada 16GB",
                           "NVIDIA A2-4Q",
                           "Quadro 6000",
                           "Quadro 5000",
                           "NVIDIA RTX 6000",
                           "nvidia:0:2048",
                           "nvidia:1:255",
                           "nvidia:132",
                           "nvidia:132:2048:1",
                           "amd:99999999999:2048",
                           "intel:1:256"}) {
    EXPECT_REFUSED(sr::Gpu::named(name), "gpu") << name;
  }
}

TEST(Torch, KnowsARangeOfVersions) {
  EXPECT_EQ(sr::Torch::named("2.11.0+cu128"), sr::Torch(2, 11));
  EXPECT_EQ(sr::Torch::named("2.15.0.dev20260901"), sr::Torch(2, 15));
  EXPECT_EQ(to_string(sr::Torch{}), "2.14");
  for (const char* name : {"2.3", "2.17", "3.0", "1.13.1"}) {
    EXPECT_REFUSED(sr::Torch::named(name), "torch", "newest, 2.16");
  }
  for (const char* name : {"", "2", "2.x", "2.14x"})
    EXPECT_REFUSED(sr::Torch::named(name), "torch");
}

static_assert(sr::dtype_of<std::int8_t> == DType::int8 && sr::dtype_of<long long> == DType::int64);
static_assert(sr::dtype_of<std::uint16_t> == DType::uint16 && sr::dtype_of<int> == DType::int32);
static_assert(sr::dtype_of<std::complex<double>> == DType::complex128);
static_assert(sr::dtype_of<std::complex<sr::Float16>> == DType::complex32);

/// Every finite value, and the floats at and around each midpoint, against the format's definition.
template <class Narrow>
void expect_rounds_to_nearest_even(int fraction_bits, int bias) {
  const auto value_of = [&](int bits) {
    const int exponent = bits >> fraction_bits;
    const int fraction = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
  };
  const int infinity = (2 * bias + 1) << fraction_bits;
  for (int bits = 0; bits < infinity; ++bits) {
    const auto value = static_cast<float>(value_of(bits));
    const auto middle = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
    ASSERT_EQ(Narrow(-value).bits, bits | 0x8000);
    ASSERT_EQ(static_cast<float>(Narrow(-value)), -value);
    ASSERT_EQ(Narrow(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(Narrow(middle).bits, bits + bits % 2);
    ASSERT_EQ(Narrow(std::nextafter(middle, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(static_cast<float>(Narrow(INFINITY)), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<float>(Narrow(NAN))));
}

TEST(DType, Float16RoundsToNearestEven) { expect_rounds_to_nearest_even<sr::Float16>(10, 15); }
TEST(DType, BFloat16RoundsToNearestEven) { expect_rounds_to_nearest_even<sr::BFloat16>(7, 127); }

TEST(Shape, RefusesWhatCannotBeCounted) {
  EXPECT_EQ(sr::numel(oracle::Sizes(16, 2)), 65536);
  EXPECT_REFUSED(sr::Shape(oracle::Sizes(17, 1)), "shape", "at most 16 dims, got 17");
  EXPECT_REFUSED(sr::numel({2, -1}), "shape", "(2, -1)");
  EXPECT_REFUSED(sr::numel({1LL << 32, 1LL << 31}), "shape", "2^63");
  EXPECT_REFUSED(sr::numel({0, 1LL << 32, 1LL << 32}), "shape", "2^63");
}

TEST(View, RefusesMemoryThatCannotHoldIt) {
  float memory[4];
  EXPECT_NO_THROW(sr::View(nullptr, DType::float32, {3, 0}));
  EXPECT_REFUSED(sr::View(nullptr, DType::float32, {3}), "view", "null");
  EXPECT_REFUSED(sr::View(reinterpret_cast<char*>(memory) + 2, DType::float32, {1}), "view");
  EXPECT_REFUSED(sr::View(memory, {2, 2}, {1}), "strides", "one for each dim");
  EXPECT_REFUSED(sr::View(memory, {3}, {INT64_MIN}), "strides", "2^62");
  EXPECT_REFUSED(sr::View(memory, {1LL << 61}), "shape", "2^62");
}

TEST(View, RefusesExactlyTheStridesThatOverlap) {
  cases::Dice dice(1);
  float memory[1];
  int interleaved = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    oracle::Sizes shape;
    oracle::Sizes strides;
    for (std::int64_t dims = dice.between(1, 4); dims > 0; --dims) {
      shape.push_back(dice.between(1, 4));
      strides.push_back(dice.between(-14, 14));
    }
    oracle::Sizes places = oracle::addresses_of(shape, strides);
    std::sort(places.begin(), places.end());
    const bool overlaps = std::adjacent_find(places.begin(), places.end()) != places.end();
    ASSERT_EQ(static_cast<bool>(refuses([&] { sr::View(memory, shape, strides); }, "strides")),
              overlaps)
        << to_string(sr::Dims(shape)) << to_string(sr::Dims(strides));
    interleaved += static_cast<int>(!overlaps && !sr::detail::AliasSearch(shape, strides).nested());
  }
  EXPECT_GT(interleaved, 100);
}

}  // namespace
