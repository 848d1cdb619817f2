#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// The shape of the PTX that nvcc writes, without its meaning.
namespace ptx {

struct Statement {
  std::string text;
  std::string guard;                  // "%p1" or "!%p1"; empty if there is none
  std::vector<std::string> opcode;    // split at its dots
  std::vector<std::string> operands;  // vectors are flattened; "[a+4]" is "a", then "4"

  [[nodiscard]] bool has(const std::string& modifier) const;
};

struct Entry {
  std::vector<std::string> parameters;
  std::vector<Statement> statements;
  std::map<std::string, std::size_t> labels;
};

using Arrays = std::map<std::string, std::vector<unsigned char>>;

/// The kernel whose demangled name holds `name`. Throws if there is none.
Entry parse_entry(const std::string& module, const std::string& name);

/// The module's byte arrays, with their initial values.
Arrays parse_arrays(const std::string& module);

}  // namespace ptx
