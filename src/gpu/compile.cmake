# nvcc and hipcc run as custom commands. CMake's HIP language cannot find Debian's ROCm, its CUDA
# language would have to be enabled in a parent project too, and either would let a user's
# fast-math flags change values.

# Leaves out a back end that is AUTO, or stops if it is ON. Returns from the caller.
macro(shardrand_lacks backend reason)
  if(SHARDRAND_${backend} STREQUAL AUTO)
    message(STATUS "shardrand: no ${backend} back end: ${reason}")
    return()
  endif()
  message(FATAL_ERROR "shardrand: SHARDRAND_${backend} is on, but ${reason}")
endmacro()

# Sets `failure` to what the command prints if it cannot compile an empty kernel, or else to "".
function(shardrand_probe_compiler failure header)
  string(MD5 key "${ARGN}")
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/shardrand-probe-${key})
  set(${failure} "" PARENT_SCOPE)
  if(EXISTS ${probe}.o)
    return()
  endif()
  file(WRITE ${probe}.cu "#include <${header}>\n__global__ void probe() {}\n")
  execute_process(COMMAND ${ARGN} -c ${probe}.cu -o ${probe}.o
                  RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT status EQUAL 0)
    set(${failure} "status ${status}\n${log}" PARENT_SCOPE)
  endif()
endfunction()

# Compiles a source as the back end (cuda or hip) compiles its own, and adds it to a target.
function(shardrand_gpu_source target backend source)
  get_target_property(compile shardrand_${backend} SHARDRAND_COMPILE)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source STEM stem)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}_${stem}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND ${compile} -std=c++17 -O3 ${ARGN} -I${PROJECT_SOURCE_DIR}/include
            -I${PROJECT_SOURCE_DIR}/src -MD -MF ${object}.d -c ${source} -o ${object}
    COMMENT "Compiling ${stem} for ${backend}" VERBATIM)
  target_sources(${target} PRIVATE ${object})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
