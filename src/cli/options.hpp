#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "io/reader.hpp"
#include "shardrand/error.hpp"

namespace shardrand::cli {

using detail::refuse;

struct OptionHelp {
  std::string_view name;
  std::string_view value;  // a flag has none
  std::string help;
};

/// The options that were given, by name without dashes, as typed.
class Options {
 public:
  Options() = default;
  explicit Options(io::ArchiveReader read_archive) : read_archive_(std::move(read_archive)) {}

  /// For the files that the options name.
  [[nodiscard]] const io::ArchiveReader& archive_reader() const { return read_archive_; }

  void set(const std::string& name, const std::string& text) { given_[name] = text; }
  [[nodiscard]] bool has(std::string_view name) const { return given_.count(name) > 0; }

  /// Calls `parse(name, text)` on an option that must be there.
  template <class Parse>
  auto get(std::string_view name, Parse parse) const {
    return parse(name, text(name));
  }
  template <class Parse, class T>
  T get(std::string_view name, Parse parse, T otherwise) const {
    return has(name) ? get(name, parse) : std::move(otherwise);
  }

  [[nodiscard]] const std::string& text(std::string_view name) const {
    const auto found = given_.find(name);
    if (found == given_.end()) refuse(name, "is required");
    return found->second;
  }

  /// Refuses each of `others` that was given together with `name`.
  void exclude(std::string_view name, std::initializer_list<std::string_view> others,
               std::string_view why) const {
    for (const std::string_view other : others) {
      if (has(name) && has(other)) refuse(other, "cannot be combined with --", name, ": ", why);
    }
  }

  /// Refuses each of `dependents` that was given without `name`.
  void require_for(std::string_view name,
                   std::initializer_list<std::string_view> dependents) const {
    for (const std::string_view dependent : dependents) {
      if (has(dependent) && !has(name)) refuse(dependent, "needs --", name);
    }
  }

 private:
  std::map<std::string, std::string, std::less<>> given_;
  io::ArchiveReader read_archive_;
};

}  // namespace shardrand::cli
