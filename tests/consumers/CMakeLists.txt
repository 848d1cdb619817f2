if(CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES -fsanitize OR NOT SHARDRAND_INSTALL)
  return()
endif()

set(ways)
if(TARGET shardrand_cuda)
  set(ways default_architectures)
endif()
if(TARGET shardrand_c)
  list(APPEND ways c_symbols c_find_package c_pkg_config c_from_rust)
endif()
if(NOT TARGET hwy)
  list(APPEND consumer_environment USES_INSTALLED_HIGHWAY=1)
endif()
foreach(way IN ITEMS include_path no_exceptions standard_only add_subdirectory fetch_content
                     find_package pkg_config shared_libs ${ways})
  add_test(NAME consumer.${way}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way} ${PROJECT_BINARY_DIR})
  set_tests_properties(consumer.${way} PROPERTIES
    ENVIRONMENT "${consumer_environment}" SKIP_RETURN_CODE 77)
endforeach()
