#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

/// Gives each test an empty folder.
class InTemporaryFolder : public testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string out, err;
    long peak_kib;
  };

  InTemporaryFolder();
  ~InTemporaryFolder() override;

  /// Runs bash in the folder, with `shardrand` on its path.
  [[nodiscard]] Outcome shell(const std::string& script) const;
  /// What a script that must succeed prints.
  [[nodiscard]] std::string output_of(const std::string& script) const;

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / "work" / name; }
  void write(const std::string& name, const std::string& contents) const;
  /// Sorted, hidden ones included.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  std::filesystem::path folder_;
};
