#include "cli.hpp"
#include "helpers.hpp"
#include "on_target.hpp"
#include "shell.hpp"

namespace {

class Hashes : public InTemporaryFolder {
 protected:
  /// Rows are a SHA-256, the command's arguments, and a file name if the output is not raw.
  void expect_on_every_target(const std::string& table) const {
    for (const auto& row : read_table(table)) {
      const std::string file = path(row.size() > 2 ? row[2] : "raw");
      const auto words = split_words<std::string>(row[1]);
      std::vector<const char*> argv{"shardrand"};
      for (const std::string& word : words) argv.push_back(word.c_str());
      argv.insert(argv.end(), {"-o", file.c_str()});
      for (const std::int64_t target : runnable_targets()) {
        const OnTarget chosen(target);
        ASSERT_EQ(shardrand::cli::run(static_cast<int>(argv.size()), argv.data()), 0) << row[1];
        EXPECT_EQ(sha256(read_file(file)), row[0]) << row[1] << " on " << hwy::TargetName(target);
      }
    }
  }
};

TEST_F(Hashes, OfRealGpus) { expect_on_every_target("compatibility/real_gpu_hashes.txt"); }
TEST_F(Hashes, AsReleased) { expect_on_every_target("compatibility/frozen_hashes.txt"); }

}  // namespace
