#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Runs a kernel of typed_kernels.cu in thread blocks of 32 threads, on a GPU or through its PTX.
/// Each test program defines its own way. `arguments` point to the kernel's.
void run_typed_kernel(const std::string& name, std::uint32_t thread_blocks,
                      std::vector<void*> arguments);
