cmake_minimum_required(VERSION 3.22)
include(src/cmake/version.cmake)
project(shardrand VERSION ${shardrand_release} LANGUAGES CXX
        DESCRIPTION "PyTorch's GPU random streams, shard by shard, on any machine")

# AUTO builds a back end if what it needs is installed; ON insists, and downloads what it can.
if(PROJECT_IS_TOP_LEVEL)
  set(cpu_default ON)
  set(gpu_default AUTO)
else()
  set(cpu_default AUTO)
  set(gpu_default OFF)
endif()
set(SHARDRAND_CPU ${cpu_default} CACHE STRING "Build shardrand::cpu: ON, OFF or AUTO")
set(SHARDRAND_CUDA ${gpu_default} CACHE STRING "Build shardrand::cuda: ON, OFF or AUTO")
set(SHARDRAND_HIP ${gpu_default} CACHE STRING "Build shardrand::hip: ON, OFF or AUTO")
option(SHARDRAND_C "Build libshardrand, the C interface" ${PROJECT_IS_TOP_LEVEL})
option(SHARDRAND_CLI "Build the shardrand command" ${PROJECT_IS_TOP_LEVEL})
option(SHARDRAND_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHARDRAND_BENCH "Build shardrand_bench" OFF)
option(SHARDRAND_PYTHON "Build the Python extension (pip sets this)" OFF)
option(SHARDRAND_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(SHARDRAND_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(src/cmake/dependencies.cmake)
include(src/cmake/targets.cmake)

add_library(shardrand_core INTERFACE)
target_compile_features(shardrand_core INTERFACE cxx_std_17)
target_include_directories(shardrand_core INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
shardrand_publish(core)

add_subdirectory(src)

if((SHARDRAND_TESTS OR SHARDRAND_BENCH) AND TARGET shardrand_cpu)
  enable_testing()
  if(SHARDRAND_TESTS)
    add_subdirectory(tests)
  endif()
  if(SHARDRAND_BENCH)
    add_subdirectory(bench)
  endif()
endif()

if(SHARDRAND_INSTALL)
  include(src/cmake/package.cmake)
endif()
