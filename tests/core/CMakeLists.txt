shardrand_add_test(core
  SOURCES attention_test.cpp descriptions_test.cpp engine_test.cpp floors_test.cpp
          generator_test.cpp keys_test.cpp math_test.cpp plan_test.cpp replay_test.cpp
          shard_test.cpp chains_test.cpp to_float16_test.cpp triton_test.cpp vendor_test.cpp
          view_test.cpp
  LIBRARIES shardrand_runtime shardrand_fit)

# Adds a vendor's generator as an oracle, if its headers are here and compile for the host.
function(shardrand_vendor_oracle name header definitions)
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${header} HINTS ${ARGN} PATH_SUFFIXES include)
  if(NOT ${upper}_INCLUDE_DIR OR CMAKE_CROSSCOMPILING)
    return()
  endif()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  if(NOT ${upper}_COMPILES)
    try_compile(${upper}_COMPILES ${CMAKE_CURRENT_BINARY_DIR}/${name}
      ${CMAKE_CURRENT_SOURCE_DIR}/${name}_oracle.cpp CXX_STANDARD 17
      CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${${upper}_INCLUDE_DIR} COMPILE_DEFINITIONS ${definitions})
  endif()
  if(${upper}_COMPILES)
    add_library(${name}_oracle STATIC ${name}_oracle.cpp)
    target_include_directories(${name}_oracle SYSTEM PRIVATE ${${upper}_INCLUDE_DIR})
    target_compile_features(${name}_oracle PRIVATE cxx_std_17)
    target_compile_options(${name}_oracle PRIVATE ${definitions})
    target_link_libraries(core_test PRIVATE ${name}_oracle)
    target_compile_definitions(core_test PRIVATE SHARDRAND_HAVE_${upper})
  endif()
endfunction()

shardrand_vendor_oracle(curand curand_kernel.h "" ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
shardrand_vendor_oracle(rocrand rocrand/rocrand_kernel.h -D__HIP_PLATFORM_AMD__ ENV ROCM_PATH /opt/rocm)
