# The quick preset gives the same values sooner. It leaves out speed that only `bench` would miss.

# One SIMD target for each kind of CPU, and the scalar code that serves the oldest.
add_compile_definitions(
  "HWY_DISABLED_TARGETS=(~(HWY_AVX2|HWY_NEON|(HWY_NEON<<1)|HWY_EMU128|HWY_SCALAR))")

# No drawing command runs an op that reads tensors.
cmake_language(DEFER CALL set_source_files_properties src/cpu/ops/tensor_op.cpp
               DIRECTORY src/cpu PROPERTIES COMPILE_OPTIONS -O0)
