shardrand_require(GTest 1.11 GTest::gtest_main)
shardrand_require(hwy 1.0.3 hwy::hwy)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

shardrand_require_header(random123 Random123/philox.h https://github.com/DEShawResearch/random123 v1.14.0)

# Tests spend longer being compiled than being run.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)

add_library(test_support STATIC
  support/cases.cpp support/helpers.cpp support/oracle.cpp support/sha256.cpp support/shell.cpp)
target_compile_definitions(test_support PRIVATE SHARDRAND_PROGRAM_DIR="$<TARGET_FILE_DIR:shardrand_command>")
target_compile_definitions(test_support PUBLIC SHARDRAND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_compile_definitions(test_support PUBLIC SHARDRAND_SANITIZED)
endif()
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC shardrand_core shardrand_random123 GTest::gtest PRIVATE OpenSSL::Crypto)
shardrand_warnings(test_support)

add_library(conformance OBJECT
  support/conformance.cpp support/conformance_of_attention.cpp support/conformance_of_bernoulli.cpp)
target_link_libraries(conformance PUBLIC test_support)
shardrand_warnings(conformance)

# For tests that build a project of their own, with the tools that built this one.
set(consumer_environment
  CXX=${CMAKE_CXX_COMPILER} CMAKE=${CMAKE_COMMAND} CMAKE_GENERATOR=${CMAKE_GENERATOR})

include(GoogleTest)

# shardrand_add_test(NAME SOURCES ... [LIBRARIES ...] [PREFIX text]): one GoogleTest program,
# NAME_test. A prefix tells apart the tests of programs that share a source.
function(shardrand_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PREFIX "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE test_support GTest::gtest_main ${arg_LIBRARIES})
  shardrand_warnings(${name}_test)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       TEST_PREFIX "${arg_PREFIX}" PROPERTIES LABELS ${name})
endfunction()

foreach(folder IN ITEMS fit_sine core headers cpu host gpu extension tools c cli
                        compatibility consumers docs)
  add_subdirectory(${folder})
endforeach()
