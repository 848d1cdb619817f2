if(NOT CMAKE_CROSSCOMPILING)
  shardrand_require(fmt 8 fmt::fmt-header-only)
  shardrand_add_test(cli
    SOURCES fuzz.cpp fuzz_test.cpp host_test.cpp identify_test.cpp input_test.cpp measure_test.cpp output_test.cpp
            state_test.cpp
    LIBRARIES shardrand_cli fmt::fmt-header-only)
  add_dependencies(cli_test shardrand_command)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  shardrand_require(nlohmann_json 3.10.5 nlohmann_json::nlohmann_json)
  # Compiled again, because the fuzzer follows only code that is instrumented.
  set(parsers choice.cpp dtypes.cpp npy.cpp numbers.cpp placements.cpp printout.cpp reader.cpp
              safetensors.cpp state_input.cpp stored_tensor.cpp subscript.cpp text.cpp)
  list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/src/io/)
  add_executable(cli_fuzzer EXCLUDE_FROM_ALL fuzz.cpp ${parsers})
  target_include_directories(cli_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(cli_fuzzer PRIVATE shardrand::core nlohmann_json::nlohmann_json -fsanitize=fuzzer)
  target_compile_options(cli_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
