# The quick preset builds what the command needs to give values, and no more.

# One SIMD target for each kind of CPU, and the scalar code that serves the oldest.
add_compile_definitions(
  "HWY_DISABLED_TARGETS=(~(HWY_AVX2|HWY_NEON|(HWY_NEON<<1)|HWY_EMU128|HWY_SCALAR))")

function(shardrand_trim_command)
  get_target_property(sources shardrand_cli SOURCES)
  list(FILTER sources EXCLUDE REGEX "^(bench|verify)/")
  set_property(TARGET shardrand_cli PROPERTY SOURCES ${sources} left_out.cpp)
  # A source with options of its own is compiled apart from the rest.
  set_property(SOURCE src/cli/plan_command.cpp DIRECTORY src/cli PROPERTY COMPILE_OPTIONS)
  # Only `bench` and `verify` run an op that reads tensors.
  set_property(SOURCE src/cpu/ops/tensor_op.cpp src/cpu/simd/engine_pass.cpp DIRECTORY src/cpu
               PROPERTY COMPILE_OPTIONS -O0)
endfunction()
cmake_language(DEFER CALL shardrand_trim_command)
