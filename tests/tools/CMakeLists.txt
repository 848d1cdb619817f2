shardrand_add_test(tools
  SOURCES dtypes_test.cpp gpu_module_test.cpp npy_test.cpp word_filter_test.cpp
  LIBRARIES shardrand_identify shardrand_module_stamp hwy::hwy)
target_compile_definitions(tools_test PRIVATE
  CMAKE="${CMAKE_COMMAND}" MOCK_MODULES="${CMAKE_CURRENT_BINARY_DIR}")

function(shardrand_mock_module name)
  add_library(mock_${name} MODULE mock_module.cpp)
  set_target_properties(mock_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_compile_definitions(mock_${name} PRIVATE ${ARGN})
  target_include_directories(mock_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(mock_${name} PRIVATE shardrand_core shardrand_module_stamp)
  shardrand_warnings(mock_${name})
  add_dependencies(tools_test mock_${name})
endfunction()

shardrand_mock_module(same_build STAMP=shardrand::runtime::module_stamp)
shardrand_mock_module(other_release STAMP="shardrand 0.9.0 with headers 0123456789abcdef")
shardrand_mock_module(other_headers
  STAMP="shardrand ${PROJECT_VERSION} with headers 0123456789abcdef")
shardrand_mock_module(unstamped)
