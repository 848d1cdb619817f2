shardrand_require(hwy 1.0.3 hwy::hwy)
shardrand_require(nlohmann_json 3.10.5 nlohmann_json::nlohmann_json)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp
                                            ${PROJECT_SOURCE_DIR}/include/*.inl)
foreach(header IN ITEMS device.hpp device_facts.hpp gpu_runtime.hpp stopwatch.hpp
                        ../gpu/instruments.hpp)
  list(APPEND headers ${CMAKE_CURRENT_SOURCE_DIR}/${header})
endforeach()
set(script ${CMAKE_CURRENT_SOURCE_DIR}/module_stamp.cmake)
add_custom_command(OUTPUT module_stamp.hpp DEPENDS ${headers} ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DRELEASE=${PROJECT_VERSION} "-DHEADERS=${headers}"
          -DOUTPUT=module_stamp.hpp -P ${script})
add_library(shardrand_module_stamp INTERFACE module_stamp.hpp)
target_include_directories(shardrand_module_stamp INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

add_library(shardrand_frontend STATIC
  choice.cpp cpu_device.cpp cpu_facts.cpp distribution_table.cpp dtypes.cpp exactness.cpp
  file_header.cpp gpu_module.cpp gpu_runtime.cpp key_input.cpp npy.cpp numbers.cpp placements.cpp
  printout.cpp reader.cpp safetensors.cpp state_input.cpp stored_tensor.cpp subscript.cpp text.cpp
  identify/call.cpp identify/confirm.cpp identify/explain.cpp identify/identify.cpp
  identify/regions.cpp identify/search.cpp identify/survey.cpp identify/witnesses.cpp
  identify/wording.cpp ../cpu/sieve.cpp)
# Only `identify` needs this part of the CPU code, so the library goes without.
set_source_files_properties(../cpu/sieve.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src/cpu
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;$<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>")
target_include_directories(shardrand_frontend PUBLIC ..)
target_link_libraries(shardrand_frontend
  PUBLIC shardrand_core
  PRIVATE shardrand::cpu shardrand_module_stamp hwy::hwy nlohmann_json::nlohmann_json
          ${CMAKE_DL_LIBS})
# Its time goes to the back ends; more optimisation would only lengthen the first build.
target_compile_options(shardrand_frontend PRIVATE $<$<CONFIG:Release>:-O1>)
shardrand_warnings(shardrand_frontend)

if(TARGET shardrand_cuda)
  target_compile_definitions(shardrand_frontend PRIVATE SHARDRAND_HAS_CUDA)
  target_link_libraries(shardrand_frontend PRIVATE shardrand_cuda_instruments)
endif()

# HIP's runtime is only ever a shared library, so what needs it is loaded on first use.
if(TARGET shardrand_hip)
  add_library(shardrand_hip_module MODULE hip_module.cpp)
  target_include_directories(shardrand_hip_module PRIVATE ..)
  target_link_libraries(shardrand_hip_module
    PRIVATE shardrand_hip_instruments shardrand_module_stamp ${CMAKE_DL_LIBS})
  target_compile_options(shardrand_hip_module PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_options(shardrand_hip_module PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(shardrand_hip_module PROPERTIES
    PREFIX "" CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  shardrand_warnings(shardrand_hip_module)

  file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/shardrand)
  target_compile_definitions(shardrand_frontend PRIVATE
    SHARDRAND_HIP_MODULE="$<TARGET_FILE_NAME:shardrand_hip_module>"
    SHARDRAND_HIP_MODULE_FROM_BIN="${from_bin}")
  add_dependencies(shardrand_frontend shardrand_hip_module)

  if(SHARDRAND_PYTHON)
    install(TARGETS shardrand_hip_module DESTINATION shardrand COMPONENT python)
  elseif(SHARDRAND_INSTALL AND SHARDRAND_CLI)
    install(TARGETS shardrand_hip_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/shardrand)
  endif()
endif()
