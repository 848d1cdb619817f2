# The tests are written once. Each program finds its own platform.hpp, in a folder of its name.
add_library(emulated_gpu STATIC emulated/backend.cpp emulated/platform.cpp)
target_include_directories(emulated_gpu PUBLIC . emulated ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(emulated_gpu PUBLIC shardrand_core)
shardrand_warnings(emulated_gpu)

shardrand_add_test(emulated_gpu
  SOURCES backend_test.cpp host_logic_test.cpp
  LIBRARIES conformance emulated_gpu)

foreach(backend IN ITEMS cuda hip)
  if(TARGET shardrand_${backend})
    add_library(own_kernel_${backend} STATIC)
    shardrand_gpu_source(own_kernel_${backend} ${backend} own_kernel.cu)
    shardrand_add_test(${backend}
      SOURCES backend_test.cpp no_gpu_test.cpp own_kernel_test.cpp
      LIBRARIES conformance own_kernel_${backend} shardrand_${backend} shardrand_runtime)
    target_include_directories(${backend}_test PRIVATE ${backend} ${PROJECT_SOURCE_DIR}/src)
  endif()
endforeach()

if(NOT TARGET shardrand_cuda)
  return()
endif()
get_target_property(architectures shardrand_cuda SHARDRAND_ARCHITECTURES)
if(NOT SHARDRAND_CUOBJDUMP OR NOT architectures MATCHES "^[7-9][0-9](-virtual)?$")
  message(STATUS "shardrand: skipping the PTX tests: they need cuobjdump, and one architecture "
                 "from 75 to 90")
  return()
endif()

# The PTX comes out of the very objects that get linked.
foreach(library IN ITEMS shardrand_cuda own_kernel_cuda)
  add_custom_command(OUTPUT ${library}.ptx DEPENDS ${library}
    COMMAND ${SHARDRAND_CUOBJDUMP} -ptx $<TARGET_FILE:${library}> > ${library}.ptx)
endforeach()
shardrand_add_test(ptx
  SOURCES ptx_test.cpp ptx/instructions.cpp ptx/kernel.cpp ptx/syntax.cpp
          shardrand_cuda.ptx own_kernel_cuda.ptx
  LIBRARIES conformance emulated_gpu)
target_compile_definitions(ptx_test PRIVATE
  BACKEND_PTX="${CMAKE_CURRENT_BINARY_DIR}/shardrand_cuda.ptx"
  OWN_KERNEL_PTX="${CMAKE_CURRENT_BINARY_DIR}/own_kernel_cuda.ptx")
