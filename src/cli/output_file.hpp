#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace shardrand::cli {

/// Writes a regular file that gets its name only once it is whole, so that a failure or a signal
/// leaves nothing behind. Devices, pipes and "-" are written directly. One at a time.
class OutputFile {
 public:
  /// Fails at once if a regular file of `size` bytes would not fit its disk. Errors name `option`.
  OutputFile(std::string path, std::uint64_t size, const char* option = "output");
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  void open_temporary(std::uint64_t size);
  /// Calls `create(name)` on hidden names beside the target, until one is free.
  void take_temporary_name(const std::function<int(const char*)>& create);
  [[noreturn]] void fail(int error) const;

  std::string path_;
  const char* option_;
  std::string target_;  // the regular file that `path_` leads to
  std::string temporary_;
  int descriptor_ = -1;
};

/// Whether the path means a descriptor that this process was started with.
bool is_descriptor(std::string_view path);
/// Whether the path means this process's standard output.
bool is_standard_output(std::string_view path);

/// Prints to standard output, and throws if that fails.
void print(std::string_view text);

}  // namespace shardrand::cli
