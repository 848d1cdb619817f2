shardrand_require(hwy 1.0.3 hwy::hwy)
shardrand_tool_library(instruments cpu_device.cpp cpu_facts.cpp gpu_device.cpp measure.cpp)
shardrand_replaced_in_tests(gpu_device.cpp)
target_link_libraries(shardrand_instruments PUBLIC shardrand_runtime PRIVATE hwy::hwy)

function(shardrand_instrument_kernels backend source)
  add_library(shardrand_${backend}_instruments STATIC EXCLUDE_FROM_ALL)
  shardrand_gpu_source(shardrand_${backend}_instruments ${backend} ${source})
  target_link_libraries(shardrand_${backend}_instruments PUBLIC shardrand_${backend})
endfunction()

if(TARGET shardrand_cuda)
  shardrand_instrument_kernels(cuda gpu/cuda.cu)
  target_compile_definitions(shardrand_instruments PRIVATE SHARDRAND_HAS_CUDA)
  target_link_libraries(shardrand_instruments PRIVATE shardrand_cuda_instruments)
endif()

# HIP's runtime is only ever a shared library, so what needs it is loaded on first use.
if(TARGET shardrand_hip)
  shardrand_instrument_kernels(hip gpu/hip.hip)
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
  if(SHARDRAND_PYTHON)
    install(TARGETS shardrand_hip_module DESTINATION shardrand COMPONENT python)
  elseif(SHARDRAND_INSTALL AND (SHARDRAND_CLI OR SHARDRAND_C))
    install(TARGETS shardrand_hip_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/shardrand)
  endif()
endif()
