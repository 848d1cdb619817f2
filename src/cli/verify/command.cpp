#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "commands.hpp"
#include "common_options.hpp"
#include "device_text.hpp"
#include "io/text.hpp"
#include "output_file.hpp"
#include "verify/checks.hpp"

namespace shardrand::cli {
namespace {

struct Subject {
  std::string backend;
  std::unique_ptr<instruments::Device> device;  // null if it cannot run
  std::string obstacle;
  std::vector<Check> checks;
};

/// `name` is the check's own, or its group's.
bool goes_by(const Check& check, const std::string& name) {
  return (check.name + "/").rfind(name + "/", 0) == 0;
}

/// A back end that was asked for must run.
std::vector<Subject> read_subjects(const Options& options) {
  std::vector<std::string> backends{"cpu", "cuda", "hip"};
  if (options.has("backend")) backends = {io::lower_case(options.text("backend"))};
  std::vector<Subject> subjects;
  for (const std::string& backend : backends) {
    Options chosen = options;
    chosen.set("backend", backend);
    Subject& subject = subjects.emplace_back(Subject{backend, nullptr, "", {}});
    try {
      subject.device = instruments::open_device(read_backend(chosen));
      subject.checks = checks_for(*subject.device);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::backend || options.has("backend")) throw;
      subject.obstacle = error.what();
    }
  }
  return subjects;
}

void keep_only(const std::string& name, std::vector<Subject>& subjects) {
  std::vector<std::string> known;
  bool found = false;
  for (Subject& subject : subjects) {
    std::vector<Check> kept;
    for (const Check& check : subject.checks) {
      if (goes_by(check, name)) kept.push_back(check);
      if (std::count(known.begin(), known.end(), check.name) == 0) known.push_back(check.name);
    }
    found = found || !kept.empty();
    subject.checks = kept;
  }
  if (found) return;
  io::expected("only", fmt::format("a check that can run here ({})", fmt::join(known, ", ")), name);
}

std::string heading(const std::vector<Subject>& subjects) {
  utsname system{};
  uname(&system);
  std::string text =
      fmt::format("shardrand " SHARDRAND_RELEASE ", built by {}, on {} {} {}\n", SHARDRAND_COMPILER,
                  system.sysname, system.release, system.machine);
  for (const Subject& subject : subjects) {
    text += subject.device ? device_text(subject.device->facts()) : subject.obstacle + "\n";
  }
  return text + "\n";
}

void print_line(std::string_view verdict, const std::string& backend, std::string_view check,
                std::string_view text) {
  const std::vector<std::string_view> lines = io::split_at(text, "\n");
  print(fmt::format("{:<8}{:<5}{:<28} {}\n", verdict, backend, check,
                    fmt::join(lines, "\n        ")));
}

bool passes(const std::string& backend, const Check& check) {
  std::string finding;
  try {
    finding = check.run();
  } catch (const std::exception& error) {
    print_line("FAILED", backend, check.name,
               fmt::format("{}\nto reproduce: shardrand verify --backend {} --only {}",
                           error.what(), backend, check.name));
    return false;
  }
  print_line("ok", backend, check.name, finding);
  return true;
}

}  // namespace

void run_verify(const Options& options) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<Subject> subjects = read_subjects(options);
  if (options.has("only")) keep_only(options.text("only"), subjects);
  print(heading(subjects));

  int passed = 0;
  int failed = 0;
  for (const Subject& subject : subjects) {
    if (!subject.device) {
      print_line("skipped", subject.backend, "every check", "it cannot run here");
    }
    for (const Check& check : subject.checks) ++(passes(subject.backend, check) ? passed : failed);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  print(fmt::format("\n{} passed, {} failed, in {:.1f} s\n", passed, failed, time.count()));
  if (failed == 0) return;
  throw std::runtime_error(fmt::format(
      "verify: {} of {} checks failed; please report the output above", failed, passed + failed));
}

}  // namespace shardrand::cli
