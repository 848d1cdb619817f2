add_library(shardrand_runtime STATIC gpu_runtime.cpp)
target_include_directories(shardrand_runtime PUBLIC . PRIVATE ..)
target_link_libraries(shardrand_runtime PUBLIC shardrand_core)
shardrand_warnings(shardrand_runtime)

if(TARGET shardrand_cuda)
  target_compile_definitions(shardrand_runtime PRIVATE SHARDRAND_HAS_CUDA)
  target_link_libraries(shardrand_runtime PRIVATE shardrand_cuda)
endif()

# HIP's runtime is only ever a shared library, so what needs it is loaded on first use.
if(TARGET shardrand_hip)
  add_library(shardrand_hip_module MODULE hip_module.cpp)
  target_include_directories(shardrand_hip_module PRIVATE ..)
  target_link_libraries(shardrand_hip_module PRIVATE shardrand_hip)
  target_link_options(shardrand_hip_module PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(shardrand_hip_module PROPERTIES
    PREFIX "" CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  shardrand_warnings(shardrand_hip_module)

  file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/shardrand)
  target_compile_definitions(shardrand_runtime PRIVATE
    SHARDRAND_HIP_MODULE="$<TARGET_FILE_NAME:shardrand_hip_module>"
    SHARDRAND_HIP_MODULE_FROM_BIN="${from_bin}")
  target_link_libraries(shardrand_runtime PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(shardrand_runtime shardrand_hip_module)

  if(SHARDRAND_PYTHON)
    install(TARGETS shardrand_hip_module DESTINATION shardrand COMPONENT python)
  elseif(SHARDRAND_INSTALL AND SHARDRAND_CLI)
    install(TARGETS shardrand_hip_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/shardrand)
  endif()
endif()
