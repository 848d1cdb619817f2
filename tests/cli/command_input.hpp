#pragma once

#include <string>
#include <utility>
#include <vector>

#include "shell.hpp"

using Pairs = std::vector<std::pair<std::string, std::string>>;

class CommandInput : public InTemporaryFolder {
 protected:
  /// The values, and the summary.
  [[nodiscard]] std::string result_of(const std::string& arguments) const {
    return output_of("shardrand " + arguments + " --json -o values && cat values");
  }

  void expect_same(const std::string& before, const Pairs& pasted_and_plain) const {
    for (const auto& [pasted, plain] : pasted_and_plain) {
      EXPECT_EQ(result_of(before + " " += pasted), result_of(before + " " += plain)) << pasted;
    }
  }

  void expect_bad_input(const Pairs& arguments_and_messages) const {
    const std::vector<std::string> before = files();
    for (const auto& [arguments, message] : arguments_and_messages) {
      const Outcome outcome = shell("shardrand " + arguments);
      EXPECT_EQ(outcome.status, 2) << arguments;
      EXPECT_EQ(outcome.out, "") << arguments;
      EXPECT_NE(outcome.err.find(message), std::string::npos) << arguments << "\n" << outcome.err;
      EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << outcome.err;
      EXPECT_EQ(files(), before) << arguments;
    }
  }
};
