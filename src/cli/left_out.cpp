// The quick preset links this in place of bench/ and verify/.
#include <stdexcept>

#include "commands.hpp"

namespace shardrand::cli {

void run_bench(const Options& /*given*/) {
  throw std::runtime_error("the quick build leaves out bench; use ./dev run bench");
}

void run_verify(const Options& /*options*/) {
  throw std::runtime_error("the quick build leaves out verify; use ./dev run verify");
}

}  // namespace shardrand::cli
