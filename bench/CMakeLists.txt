shardrand_require(benchmark 1.6 benchmark::benchmark)
shardrand_require(hwy 1.0.3 hwy::hwy)

add_executable(shardrand_bench main.cpp cpu_cases.cpp gpu_cases.cpp host_cases.cpp identify_cases.cpp
  peer_cases.cpp)
target_include_directories(shardrand_bench PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(shardrand_bench
  PRIVATE shardrand_cli benchmark::benchmark hwy::hwy)
target_compile_definitions(shardrand_bench PRIVATE
  SHARDRAND_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
shardrand_warnings(shardrand_bench)

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(RANDOM123_INCLUDE_DIR)
  target_include_directories(shardrand_bench SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
  target_compile_definitions(shardrand_bench PRIVATE SHARDRAND_HAVE_RANDOM123)
  # It has no run-time dispatch, so it gets the instructions that its users would give it.
  if(NOT CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set_source_files_properties(peer_cases.cpp PROPERTIES COMPILE_OPTIONS -march=native)
  endif()
endif()

set(mkl_hints ${PROJECT_SOURCE_DIR}/build/tools/mkl ENV MKLROOT ENV CONDA_PREFIX)
find_path(MKL_INCLUDE_DIR mkl.h HINTS ${mkl_hints} PATH_SUFFIXES include include/mkl mkl)
find_library(MKL_LIBRARY NAMES mkl_rt libmkl_rt.so.2 HINTS ${mkl_hints} PATH_SUFFIXES lib lib/intel64)
if(MKL_INCLUDE_DIR AND MKL_LIBRARY)
  target_include_directories(shardrand_bench SYSTEM PRIVATE ${MKL_INCLUDE_DIR})
  target_link_libraries(shardrand_bench PRIVATE ${MKL_LIBRARY})
  target_compile_definitions(shardrand_bench PRIVATE SHARDRAND_HAVE_MKL)
  set_target_properties(shardrand_bench PROPERTIES ENABLE_EXPORTS ON)
endif()

add_subdirectory(gpu)

if(SHARDRAND_TESTS)
  add_test(NAME bench.runs COMMAND shardrand_bench --benchmark_filter=^cpu/rand/float32/64/1$)
  set_tests_properties(bench.runs PROPERTIES PASS_REGULAR_EXPRESSION "64/1 .*items_per_second")
endif()
