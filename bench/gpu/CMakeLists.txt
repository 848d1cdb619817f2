if(NOT TARGET shardrand_cuda)
  return()
endif()

find_package(CUDAToolkit QUIET)
find_package(Python3 3.10 COMPONENTS Interpreter QUIET)
get_target_property(architectures shardrand_cuda SHARDRAND_ARCHITECTURES)
if(NOT (TARGET CUDA::curand AND TARGET typed_kernels_cuda AND SHARDRAND_CUOBJDUMP AND Python3_FOUND
        AND architectures MATCHES "(^|;)90(-real)?(;|$)"))
  message(STATUS "shardrand: skipping the model of cycles: it needs architecture 90, "
                 "the tests, cuRAND, cuobjdump and Python")
  return()
endif()

shardrand_require(fmt 8 fmt::fmt-header-only)
add_executable(shardrand_launches launches.cpp)
target_include_directories(shardrand_launches PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(shardrand_launches PRIVATE shardrand_core fmt::fmt-header-only)
target_compile_options(shardrand_launches PRIVATE -O0)
shardrand_warnings(shardrand_launches)

add_test(NAME cuda.cycles
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/model_cycles.py
          $<TARGET_FILE:shardrand_launches> ${SHARDRAND_CUOBJDUMP} $<TARGET_FILE:shardrand_cuda>
          $<TARGET_FILE:shardrand_cuda_instruments> $<TARGET_FILE:typed_kernels_cuda>
          $<TARGET_FILE:engine_kernel_cuda>)
