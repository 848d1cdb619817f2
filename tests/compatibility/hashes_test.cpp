#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cli.hpp"
#include "cpu/simd/on_target.hpp"
#include "helpers.hpp"
#include "shardrand/cpu.hpp"
#include "shardrand/triton.hpp"
#include "shell.hpp"

namespace {

class Hashes : public InTemporaryFolder {
 protected:
  /// Rows are a SHA-256, the command's arguments, and a file name if the output is not raw. With
  /// `has_xxh128`, the last is the hash that must go with that SHA-256.
  void expect_on_every_target(const std::string& table, bool has_xxh128 = false) const {
    for (const auto& row : read_table(table)) {
      const std::string file = path(row.size() > 2 && !has_xxh128 ? row[2] : "raw");
      const auto words = split_words<std::string>(row[1]);
      std::vector<const char*> argv{"shardrand"};
      for (const std::string& word : words) argv.push_back(word.c_str());
      argv.insert(argv.end(), {"-o", file.c_str()});
      for (const std::int64_t target : runnable_targets()) {
        const OnTarget chosen(target);
        ASSERT_EQ(shardrand::cli::run(static_cast<int>(argv.size()), argv.data(), {}), 0) << row[1];
        EXPECT_EQ(sha256(read_file(file)), row[0]) << row[1] << " on " << hwy::TargetName(target);
      }
      if (!has_xxh128) continue;
      const std::string bytes = read_file(file);
      const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
      EXPECT_EQ(std::stoull(row.at(2).substr(0, 16), nullptr, 16), hash.high64) << row[1];
      EXPECT_EQ(std::stoull(row.at(2).substr(16), nullptr, 16), hash.low64) << row[1];
    }
  }
};

TEST_F(Hashes, OfRealGpus) { expect_on_every_target("compatibility/real_gpu_hashes.txt", true); }
TEST_F(Hashes, AsReleased) { expect_on_every_target("compatibility/frozen_hashes.txt"); }

}  // namespace

// Streams that the command does not draw.
namespace {

namespace sr = shardrand;

TEST_F(Hashes, OfOpsThatReadATensor) {
  const sr::Shape shape{40, 104};
  std::vector<float> p(static_cast<std::size_t>(numel(shape)));
  fill(sr::Cpu{}, draw(sr::Key{1}, sr::Uniform{}, sr::DType::float32, shape), {p, shape});
  const std::vector<sr::Key> keys = split(sr::Key{42}, 40);
  for (const std::int64_t target : runnable_targets()) {
    const OnTarget chosen(target);
    sr::Generator generator{sr::Gpu::named("nvidia:1:512"), sr::State{42, 17179869176}};
    std::vector<std::uint8_t> flips(p.size());
    bernoulli(sr::Cpu{}, generator, {p.data(), shape}, {flips, shape});
    EXPECT_EQ(sha256(flips), "9bddfab26f03ff636720b836e63f357854acd35cf0cd04fa2c8287cf0d7b188d");
    std::vector<std::int64_t> samples(200);
    multinomial(sr::Cpu{}, generator, {p.data(), shape}, {samples, {40, 5}});
    EXPECT_EQ(sha256(samples), "a101ae3a6c786639b66149b0a078bd64c9f471cbef212b55fefe34d2c5717d0a");
    multinomial(sr::Cpu{}, sr::KeyBatch{keys.data(), {40}}, {p.data(), shape}, {samples, {40, 5}});
    EXPECT_EQ(sha256(samples), "2e98beb548dcdc0f54d092b3fcd204cc2377ede2a09f45391f63c47b75229eb8");
  }
}

TEST_F(Hashes, OfTriton) {
  std::vector<sr::triton::Floats> values;
  for (int offset = -500; offset < 500; ++offset) {
    values.insert(values.end(), {sr::triton::rand4x(42, offset), sr::triton::randn4x(42, offset)});
  }
  EXPECT_EQ(sha256(values), "8ac8b64827292a923d1cac973e996e949f4ae2f3d45586aff3cdea7397d7c532");
}

}  // namespace
