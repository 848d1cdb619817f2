#include "shell.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "helpers.hpp"

namespace fs = std::filesystem;

InTemporaryFolder::InTemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "shardrand-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  folder_ = pattern;
  fs::create_directory(path(""));
}

InTemporaryFolder::~InTemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

InTemporaryFolder::Outcome InTemporaryFolder::shell(const std::string& script) const {
  const std::string whole = "cd '" + path("") + "' || exit; exec </dev/null >../out 2>../err\n" +
                            "set -o pipefail; PATH='" SHARDRAND_PROGRAM_DIR "':$PATH\n" + script;
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGINT, SIG_DFL);  // which a test runner in the background ignores
    execlp("bash", "bash", "-c", whole.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child) throw std::runtime_error("cannot run bash");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(folder_ / "out"), read_file(folder_ / "err"), usage.ru_maxrss};
}

std::string InTemporaryFolder::output_of(const std::string& script) const {
  const Outcome outcome = shell(script);
  EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome.err;
  return outcome.out;
}

void InTemporaryFolder::write(const std::string& name, const std::string& contents) const {
  std::ofstream(path(name), std::ios::binary) << contents;
}

std::vector<std::string> InTemporaryFolder::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path("")))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}
