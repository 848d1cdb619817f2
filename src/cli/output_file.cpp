#include "output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "shardrand/profile.hpp"

namespace shardrand::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished_file{nullptr};

void remove_unfinished_file_and_die(int signal) {
  if (const char* path = unfinished_file.load()) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Covers each signal that would end the process. Under nohup, some are meant to be ignored.
void clean_up_on_signals() {
  for (int signal = 1; signal < NSIG; ++signal) {
    const auto harmless = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    struct sigaction action {};
    if (std::count(harmless.begin(), harmless.end(), signal) == 0 &&
        sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
      std::signal(signal, remove_unfinished_file_and_die);
    }
  }
}

std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

/// A file without a name vanishes with its process, even on SIGKILL. Returns -1 where the system
/// has no such files, as NFS has none.
int open_unnamed([[maybe_unused]] const fs::path& folder) {
#ifdef O_TMPFILE
  if (fs::exists("/proc/self/fd"))
    return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
  return -1;
}

/// The descriptor that a name like /dev/fd/3 stands for, or -1. Replacing the file behind one would
/// lose what the shell has put there.
int inherited_descriptor(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  int descriptor = -1;
  const bool numbered =
      (detail::take_prefix(path, "/dev/fd/") || detail::take_prefix(path, "/proc/self/fd/")) &&
      detail::take_number(path, descriptor) && path.empty();
  return numbered ? descriptor : -1;
}

/// Follows symbolic links, also to a file that does not exist yet.
fs::path link_target(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, error); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

/// Returns errno, or 0.
int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

}  // namespace

OutputFile::OutputFile(std::string path, std::uint64_t size, const char* option)
    : path_(std::move(path)), option_(option) {
  struct stat existing {};
  if (const int inherited = inherited_descriptor(path_); inherited >= 0) {
    descriptor_ = dup(inherited);
  } else if (stat(path_.c_str(), &existing) != 0) {
    if (errno != ENOENT) fail(errno);
    open_temporary(size);
  } else if (!S_ISREG(existing.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (access(path_.c_str(), W_OK) == 0) {
    open_temporary(size);
    fchmod(descriptor_, existing.st_mode & 0777);  // some file systems have no modes
  }
  if (descriptor_ < 0) fail(errno);
}

void OutputFile::open_temporary(std::uint64_t size) {
  const fs::path target = link_target(path_);
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  std::error_code unknown;
  const fs::space_info disk = fs::space(folder, unknown);
  if (!unknown && disk.capacity > 0 && size > disk.free) {
    throw std::runtime_error(
        fmt::format("--{}: cannot write {}: it needs {} bytes, and {} are free", option_, path_,
                    size, disk.free));
  }
  target_ = target;
  descriptor_ = open_unnamed(folder);
  if (descriptor_ >= 0) return;
  take_temporary_name([this](const char* name) {
    return descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  });
}

void OutputFile::take_temporary_name(const std::function<int(const char*)>& create) {
  clean_up_on_signals();
  for (int attempt = 0;; ++attempt) {
    temporary_ =
        fs::path(target_).replace_filename(fmt::format(".shardrand-{}-{}.part", getpid(), attempt));
    unfinished_file = temporary_.c_str();
    if (create(temporary_.c_str()) >= 0) return;
    unfinished_file = nullptr;
    if (errno != EEXIST) fail(errno);
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (unfinished_file != nullptr) unlink(temporary_.c_str());
  unfinished_file = nullptr;
}

void OutputFile::write(std::string_view bytes) {
  if (const int error = write_all(descriptor_, bytes); error != 0) fail(error);
}

void OutputFile::commit() {
  // A link cannot replace a file, so an unnamed one takes a temporary name first.
  if (!target_.empty() && temporary_.empty()) {
    take_temporary_name([this](const char* name) {
      return linkat(AT_FDCWD, link_to(descriptor_).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  unfinished_file = nullptr;
}

void OutputFile::fail(int error) const {
  throw std::runtime_error(
      fmt::format("--{}: cannot write {}: {}", option_, path_, std::strerror(error)));
}

bool is_descriptor(std::string_view path) { return inherited_descriptor(path) >= 0; }

bool is_standard_output(std::string_view path) {
  return inherited_descriptor(path) == STDOUT_FILENO;
}

void print(std::string_view text) {
  if (const int error = write_all(STDOUT_FILENO, text); error != 0) {
    throw std::runtime_error(fmt::format("cannot print: {}", std::strerror(error)));
  }
}

}  // namespace shardrand::cli
