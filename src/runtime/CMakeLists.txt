file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp
     ${PROJECT_SOURCE_DIR}/include/*.inl *.hpp ../instruments/*.hpp)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/module_stamp.cmake)
add_custom_command(OUTPUT module_stamp.hpp DEPENDS ${headers} ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DRELEASE=${PROJECT_VERSION} "-DHEADERS=${headers}"
          -DOUTPUT=module_stamp.hpp -P ${script})
add_library(shardrand_module_stamp INTERFACE module_stamp.hpp)
target_include_directories(shardrand_module_stamp INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

shardrand_tool_library(runtime
  backend.cpp distribution_table.cpp exactness.cpp gpu_module.cpp gpu_runtime.cpp)
shardrand_replaced_in_tests(gpu_runtime.cpp)
target_link_libraries(shardrand_runtime
  PUBLIC shardrand::cpu shardrand_io PRIVATE shardrand_module_stamp ${CMAKE_DL_LIBS})

if(TARGET shardrand_cuda)
  target_compile_definitions(shardrand_runtime PRIVATE SHARDRAND_HAS_CUDA)
  target_link_libraries(shardrand_runtime PRIVATE shardrand_cuda)
endif()
if(TARGET shardrand_hip)
  file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/shardrand)
  target_compile_definitions(shardrand_runtime PRIVATE
    SHARDRAND_HIP_MODULE="$<TARGET_FILE_NAME:shardrand_hip_module>"
    SHARDRAND_HIP_MODULE_FROM_BIN="${from_bin}")
  add_dependencies(shardrand_runtime shardrand_hip_module)
endif()
