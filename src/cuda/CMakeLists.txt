find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  shardrand_lacks(CUDA "no CUDA toolkit 12 or later was found")
endif()

# By default, the GPUs that are here. Without any, machine code for each family from the T4 on,
# since a driver that is older than the toolkit cannot load PTX. Other GPUs get the PTX.
set(architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(NOT architectures)
  set(architectures "$ENV{CUDAARCHS}")
endif()
if(NOT architectures OR architectures STREQUAL native)
  execute_process(COMMAND ${CUDAToolkit_BIN_DIR}/__nvcc_device_query
                  OUTPUT_VARIABLE present ERROR_QUIET OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(architectures 75 80-real 90-real)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  if(present MATCHES "^[0-9,]+$")
    string(REPLACE "," ";" architectures ${present})
    list(REMOVE_DUPLICATES architectures)
  endif()
endif()

# nvcc keeps its default -fmad, so that its math library compiles as it does in PyTorch.
set(host_compiler ${CMAKE_CXX_COMPILER})
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler ${CMAKE_CUDA_HOST_COMPILER})
endif()
set(compile ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${host_compiler} -x cu --threads 0
            -Xfatbin=-compress-all -Xcompiler=-fPIC,-Wall,-Wextra,-Wconversion,-Wshadow)
foreach(architecture IN LISTS architectures)
  if(NOT architecture MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
    list(APPEND compile -arch=${architecture})  # all, or all-major
    continue()
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL -virtual)
    list(APPEND compile -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
  endif()
  if(NOT CMAKE_MATCH_2 STREQUAL -real)
    list(APPEND compile -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
  endif()
endforeach()
shardrand_probe_compiler(failure cuda_runtime.h ${compile})
if(failure)
  shardrand_lacks(CUDA "nvcc fails with ${failure}")
endif()
if(SHARDRAND_WERROR)
  list(APPEND compile -Werror=all-warnings -Xcompiler=-Werror -Xptxas=--warn-on-spills)
endif()
message(STATUS "shardrand: CUDA ${CUDAToolkit_VERSION} back end for ${architectures}")

add_library(shardrand_cuda STATIC)
set_target_properties(shardrand_cuda PROPERTIES
  SHARDRAND_COMPILE "${compile}" SHARDRAND_ARCHITECTURES "${architectures}"
  SHARDRAND_TOOLKIT ${CUDAToolkit_VERSION_MAJOR})
shardrand_gpu_source(shardrand_cuda cuda ../gpu/backend.cu)
target_link_libraries(shardrand_cuda PUBLIC shardrand_core CUDA::cudart_static)
shardrand_publish(cuda)

# Tests and benchmarks read the compiled kernels with it.
find_program(SHARDRAND_CUOBJDUMP cuobjdump HINTS ${CUDAToolkit_BIN_DIR}
             PATHS ${PROJECT_SOURCE_DIR}/build/tools/cuobjdump/bin)
