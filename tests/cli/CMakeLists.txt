if(NOT CMAKE_CROSSCOMPILING)
  shardrand_add_test(cli
    SOURCES fuzz.cpp fuzz_test.cpp input_test.cpp output_test.cpp
    LIBRARIES shardrand_cli)
  add_dependencies(cli_test shardrand_command)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(src ${PROJECT_SOURCE_DIR}/src)
  add_executable(cli_fuzzer EXCLUDE_FROM_ALL
    fuzz.cpp ${src}/cli/parse.cpp ${src}/cli/state_input.cpp ${src}/npy/npy.cpp)
  target_include_directories(cli_fuzzer PRIVATE ${src}/cli ${src}/npy)
  target_link_libraries(cli_fuzzer PRIVATE shardrand::core -fsanitize=fuzzer)
  target_compile_options(cli_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
