#pragma once

namespace bench {

void add_cuda_cases();
void add_hip_cases();

}  // namespace bench
