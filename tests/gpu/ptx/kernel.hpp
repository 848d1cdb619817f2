#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "instructions.hpp"

namespace ptx {

/// A kernel of nvcc's, run on the CPU one thread after another.
///
/// Where the PTX alone does not decide the bits, the result is NaN: after an approximation that has
/// no exact model, and after an addition that ptxas would be free to fuse with a multiplication.
/// Reaching an unknown instruction throws.
class Kernel {
 public:
  Kernel(const std::string& module, const std::string& name);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  /// `arguments` point to the kernel's, as for cudaLaunchKernel.
  void run(std::uint32_t blocks_x, std::uint32_t blocks_y, std::uint32_t threads,
           const std::vector<const void*>& arguments);

 private:
  struct Step {
    Action action;
    std::size_t guard;  // a register
    Word guard_value;
    std::size_t next;  // if the guard holds
  };

  std::size_t register_of(const std::string& operand);
  Word& value_of(const std::string& operand);
  void run_thread();

  Arrays arrays_;
  std::vector<std::string> parameters_;
  std::map<std::string, std::size_t> numbers_;
  std::vector<Word> registers_;
  std::vector<Step> steps_;
};

}  // namespace ptx
