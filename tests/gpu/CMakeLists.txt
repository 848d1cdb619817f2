# The tests are written once. Each program finds its own platform.hpp, in a folder of its name.
add_library(emulated_gpu STATIC emulated/backend.cpp emulated/instruments.cpp emulated/platform.cpp)
target_include_directories(emulated_gpu PUBLIC . emulated ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(emulated_gpu PUBLIC shardrand_core ${CMAKE_DL_LIBS})
shardrand_warnings(emulated_gpu)

shardrand_add_test(emulated_gpu
  SOURCES backend_test.cpp emulated/multinomial_test.cpp host_logic_test.cpp radius_test.cpp
          visit_test.cpp
  LIBRARIES conformance emulated_gpu shardrand::cpu)

# For the Python package's tests.
add_library(emulated_module MODULE emulated/module.cpp)
target_link_libraries(emulated_module PRIVATE emulated_gpu shardrand_module_stamp)
shardrand_warnings(emulated_module)

foreach(backend IN ITEMS cuda hip)
  if(TARGET shardrand_${backend})
    add_library(own_kernel_${backend} STATIC)
    shardrand_gpu_source(own_kernel_${backend} ${backend} own_kernel.cu)
    add_library(typed_kernels_${backend} STATIC)
    shardrand_gpu_source(typed_kernels_${backend} ${backend} typed_kernels.cu)
    shardrand_add_test(${backend} PREFIX ${backend}.
      SOURCES backend_test.cpp hardware_math_test.cpp no_gpu_test.cpp own_kernel_test.cpp
              typed_kernels_test.cpp
      LIBRARIES conformance own_kernel_${backend} typed_kernels_${backend}
                shardrand_${backend}_instruments shardrand_runtime)
    target_include_directories(${backend}_test PRIVATE ${backend} ${PROJECT_SOURCE_DIR}/src)
    if(SHARDRAND_INSTALL)
      add_test(NAME ${backend}.find_package
        COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/consumer/consume.sh ${backend}
                ${PROJECT_BINARY_DIR})
      set_tests_properties(${backend}.find_package PROPERTIES
        ENVIRONMENT "${consumer_environment}")
    endif()
  endif()
endforeach()

# The command, with the emulated back end in the place of CUDA.
add_executable(emulated_shardrand emulated/command.cpp)
target_link_libraries(emulated_shardrand PRIVATE shardrand_cli emulated_gpu)
shardrand_warnings(emulated_shardrand)
add_library(mock_generators MODULE emulated/mock_generators.cpp)
shardrand_warnings(mock_generators)

find_package(Python3 3.9 COMPONENTS Interpreter QUIET)
if(Python3_FOUND AND NOT CMAKE_CROSSCOMPILING)
  set(environment SHARDRAND=$<TARGET_FILE:shardrand_command>
                  EMULATED_SHARDRAND=$<TARGET_FILE:emulated_shardrand>
                  MOCK_GENERATORS=$<TARGET_FILE_DIR:mock_generators>)
  if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
    list(APPEND environment SANITIZED=1)
  endif()
  foreach(command IN ITEMS bench verify)
    add_test(NAME command.${command}
      COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/cli/${command}_test.py)
    set_tests_properties(command.${command} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
endif()

set(check_spills Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_spills.py)
if(TARGET shardrand_hip AND Python3_FOUND)
  add_test(NAME hip.no_spills COMMAND ${check_spills} $<TARGET_FILE:shardrand_hip>)
  get_target_property(compile shardrand_hip SHARDRAND_COMPILE)
  add_test(NAME hip.arithmetic
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/hip/check_arithmetic.py ${compile})
endif()

foreach(backend IN ITEMS cuda hip)
  if(TARGET shardrand_${backend})
    add_library(engine_kernel_${backend} STATIC)
    shardrand_gpu_source(engine_kernel_${backend} ${backend} engine_kernel.cu)
    foreach(first IN ITEMS SHARDRAND VENDOR)
      string(TOLOWER ${first}_first_${backend} library)
      add_library(${library} STATIC)
      shardrand_gpu_source(${library} ${backend} vendor_types.cu -D${first}_FIRST)
    endforeach()
  endif()
endforeach()
if(TARGET shardrand_hip AND Python3_FOUND)
  add_test(NAME hip.typed_draws_have_no_stack
    COMMAND ${check_spills} $<TARGET_FILE:typed_kernels_hip>)
  add_test(NAME hip.engine_has_no_stack COMMAND ${check_spills} $<TARGET_FILE:engine_kernel_hip>)
endif()

if(NOT TARGET shardrand_cuda)
  return()
endif()

get_target_property(architectures shardrand_cuda SHARDRAND_ARCHITECTURES)
if(SHARDRAND_CUOBJDUMP AND Python3_FOUND AND NOT architectures MATCHES "^[0-9]+-virtual$")
  add_test(NAME cuda.no_spills COMMAND ${check_spills} $<TARGET_FILE:shardrand_cuda>
                                       --cuobjdump ${SHARDRAND_CUOBJDUMP})
  add_test(NAME cuda.typed_draws_have_no_stack
    COMMAND ${check_spills} $<TARGET_FILE:typed_kernels_cuda> --cuobjdump ${SHARDRAND_CUOBJDUMP})
  add_test(NAME cuda.engine_has_no_stack COMMAND ${check_spills} $<TARGET_FILE:engine_kernel_cuda>
                                                 --cuobjdump ${SHARDRAND_CUOBJDUMP})
endif()

if(NOT SHARDRAND_CUOBJDUMP OR NOT architectures MATCHES "^[7-9][0-9](-virtual)?$")
  message(STATUS "shardrand: skipping the PTX tests: they need cuobjdump, and one architecture "
                 "from 75 to 90")
  return()
endif()

# The PTX comes out of the very objects that get linked.
foreach(library IN ITEMS shardrand_cuda own_kernel_cuda typed_kernels_cuda)
  add_custom_command(OUTPUT ${library}.ptx DEPENDS ${library}
    COMMAND ${SHARDRAND_CUOBJDUMP} -ptx $<TARGET_FILE:${library}> > ${library}.ptx)
endforeach()
shardrand_add_test(ptx
  SOURCES ptx_test.cpp ptx/instructions.cpp ptx/kernel.cpp ptx/syntax.cpp typed_kernels_test.cpp
          shardrand_cuda.ptx own_kernel_cuda.ptx typed_kernels_cuda.ptx
  LIBRARIES conformance emulated_gpu)
target_compile_definitions(ptx_test PRIVATE
  BACKEND_PTX="${CMAKE_CURRENT_BINARY_DIR}/shardrand_cuda.ptx"
  TYPED_KERNELS_PTX="${CMAKE_CURRENT_BINARY_DIR}/typed_kernels_cuda.ptx"
  OWN_KERNEL_PTX="${CMAKE_CURRENT_BINARY_DIR}/own_kernel_cuda.ptx")

add_custom_command(OUTPUT engine_kernel.ptx DEPENDS engine_kernel_cuda
  COMMAND ${SHARDRAND_CUOBJDUMP} -ptx $<TARGET_FILE:engine_kernel_cuda> > engine_kernel.ptx)
target_sources(ptx_test PRIVATE engine_ptx_test.cpp engine_kernel.ptx)
set(engine_definitions ENGINE_KERNEL_PTX="${CMAKE_CURRENT_BINARY_DIR}/engine_kernel.ptx")
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::nvrtc)
  # Not the target, which also links the driver.
  target_link_libraries(ptx_test PRIVATE ${CUDA_nvrtc_LIBRARY})
  target_include_directories(ptx_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  list(APPEND engine_definitions SHARDRAND_HAVE_NVRTC)
endif()
set_source_files_properties(engine_ptx_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "${engine_definitions}")
