set(oldest_highway 1.0.3)
if(SHARDRAND_CPU STREQUAL AUTO AND NOT TARGET hwy::hwy)
  find_package(hwy ${oldest_highway} CONFIG QUIET)
  if(NOT hwy_FOUND)
    message(STATUS "shardrand: no Highway, so no shardrand::cpu; SHARDRAND_CPU=ON fetches it")
    return()
  endif()
endif()
shardrand_require(hwy ${oldest_highway} hwy::hwy)
find_package(Threads REQUIRED)

if(SHARDRAND_PYTHON)
  set(BUILD_SHARED_LIBS OFF)  # a wheel holds the extension alone
endif()
add_library(shardrand_cpu
  backend.cpp parallel.cpp simd/kernels.cpp simd/float64_kernels.cpp simd/philox_kernels.cpp
  simd/engine_pass.cpp simd/sort.cpp simd/triton.cpp
  fill/fill.cpp fill/flash_writer.cpp fill/iteration_writer.cpp fill/job.cpp fill/list_writer.cpp
  fill/transpose.cpp fill/whole_iterations.cpp
  ops/argsort.cpp ops/tensor_op.cpp ops/top_ratios.cpp
  ../host/backend.cpp ../host/simd.cpp)
# No two releases are binary compatible, so the whole version is in a shared library's name.
set_target_properties(shardrand_cpu PROPERTIES
  VERSION ${PROJECT_VERSION} CXX_VISIBILITY_PRESET default)
target_include_directories(shardrand_cpu PRIVATE ..)
target_link_libraries(shardrand_cpu PUBLIC shardrand_core PRIVATE Threads::Threads)
if(TARGET hwy)
  # A fetched Highway is not installed, so the library carries it along.
  target_link_libraries(shardrand_cpu PRIVATE $<BUILD_INTERFACE:hwy>)
  if(SHARDRAND_INSTALL)
    target_sources(shardrand_cpu PRIVATE $<TARGET_OBJECTS:hwy>)
  endif()
else()
  target_link_libraries(shardrand_cpu PRIVATE hwy::hwy)
endif()

# These come after the user's flags, which therefore cannot change a value.
target_compile_options(shardrand_cpu PRIVATE
  -fno-fast-math -ffp-contract=off -fno-trapping-math -fno-math-errno
  $<$<CONFIG:,Release,RelWithDebInfo>:-O3>)
# Otherwise g++ runs each vector's chain of operations to its end before it starts the next.
target_compile_options(shardrand_cpu PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)
shardrand_warnings(shardrand_cpu)
shardrand_publish(cpu)
