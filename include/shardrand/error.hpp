#pragma once

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "shardrand/version.hpp"

// Keeps the code that builds messages out of its callers.
#ifdef __GNUC__
#define SHARDRAND_COLD [[gnu::cold, gnu::noinline]]
#else
#define SHARDRAND_COLD
#endif

namespace shardrand {

/// What every host call throws. The message reads "subject: what was expected, and what came",
/// where the subject is the argument or back end at fault. Where exceptions are off, the call
/// prints the message and aborts.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    argument,  ///< The call cannot be right on any machine.
    backend,   ///< A GPU runtime is missing or failed.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

namespace detail {

template <class T>
std::string text(const T& part) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string(part);
  } else if constexpr (std::is_floating_point_v<T>) {
    char digits[32];
    return {digits, std::to_chars(digits, digits + sizeof digits, part).ptr};
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(part);
  } else {
    return to_string(part);
  }
}

/// Refuses an argument. Subjects are spelled like the command's options.
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): literals of any length then share code
[[noreturn]] SHARDRAND_COLD void refuse(std::string_view subject, Parts... parts) {
  std::string message = std::string(subject) + ": ";
  ((message += text(parts)), ...);
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  throw Error(Error::Kind::argument, message);
#else
  std::fprintf(stderr, "shardrand: %s\n", message.c_str());
  std::abort();
#endif
}

}  // namespace detail
}  // namespace shardrand
