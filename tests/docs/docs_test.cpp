#include <algorithm>
#include <filesystem>
#include <regex>
#include <set>

#include "helpers.hpp"
#include "shell.hpp"

// Keeps the manual true: code is cut from files that are tested, and commands are run.
namespace {

namespace fs = std::filesystem;
using Docs = InTemporaryFolder;

const fs::path root = SHARDRAND_SOURCE_DIR;

struct Fence {
  std::string page, line_before, language;
  std::vector<std::string> lines;
};

std::vector<fs::path> pages() {
  std::vector<fs::path> found{root / "README.md"};
  for (const auto& entry : fs::directory_iterator(root / "docs")) {
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  }
  return found;
}

std::vector<Fence> fences() {
  std::vector<Fence> found;
  for (const fs::path& page : pages()) {
    std::istringstream text(read_file(page));
    bool inside = false;
    for (std::string line, previous; std::getline(text, line); previous = line) {
      if (line.rfind("```", 0) == 0) {
        inside = !inside;
        if (inside) found.push_back({page.filename(), previous, line.substr(3), {}});
      } else if (inside) {
        found.back().lines.push_back(line);
      }
    }
  }
  return found;
}

TEST_F(Docs, CodeIsCutFromTestedFiles) {
  const std::set<std::string> compiled{"c", "cpp", "cuda", "rust"};
  int checked = 0;
  for (const Fence& fence : fences()) {
    const auto marker = split_words<std::string>(fence.line_before);
    if (marker.size() != 4 || marker[1] != "from") {
      EXPECT_EQ(compiled.count(fence.language), 0U)
          << fence.page << " has code without <!-- from FILE -->";
      continue;
    }
    const std::string source = read_file(root / marker[2]);
    std::size_t at = 0;
    for (const std::string& line : fence.lines) {
      at = source.find(line.substr(std::min(line.find_first_not_of(' '), line.size())), at);
      ASSERT_NE(at, std::string::npos) << fence.page << " strays from " << marker[2] << ":\n"
                                       << line;
    }
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

TEST_F(Docs, CommandsPrintWhatIsShown) {
  int checked = 0;
  for (const Fence& fence : fences()) {
    if (fence.language != "console") continue;
    std::string script = "set -e\n";
    std::string shown;
    for (const std::string& line : fence.lines) {
      if (line.rfind("$ ", 0) == 0) {
        script += line.substr(2) + "\n";
      } else {
        shown += line + "\n";
      }
    }
    EXPECT_EQ(output_of(script), shown) << fence.page << "\n" << script;
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

TEST_F(Docs, LinksLeadSomewhere) {
  int checked = 0;
  for (const fs::path& page : pages()) {
    // In code, "[&](" is a lambda.
    const std::string text = std::regex_replace(read_file(page), std::regex(R"(\[&\])"), "");
    for (std::size_t at = 0; (at = text.find("](", at)) != std::string::npos; ++checked) {
      at += 2;
      const std::string target = text.substr(at, text.find_first_of("#)", at) - at);
      EXPECT_TRUE(target.rfind("https:", 0) == 0 || fs::exists(page.parent_path() / target))
          << page << " links to " << target;
    }
  }
  EXPECT_GT(checked, 0);
}

}  // namespace
