shardrand_require(CLI11 2.1 CLI11::CLI11)
shardrand_require(fmt 8 fmt::fmt-header-only)
shardrand_require(nlohmann_json 3.10.5 nlohmann_json::nlohmann_json)
shardrand_require_header(xxhash xxhash.h https://github.com/Cyan4973/xxHash v0.8.3)

# Writes a file's text to NAME.inc, as a string literal.
function(shardrand_embed file name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT [[R"embedded(@text@)embedded"]] @ONLY)
endfunction()
shardrand_embed(${PROJECT_SOURCE_DIR}/tests/compatibility/real_gpu_hashes.txt real_gpu_hashes)
shardrand_embed(${PROJECT_SOURCE_DIR}/src/python/shardrand/_archives.py converter)

shardrand_tool_library(cli
  cli.cpp common_options.cpp deliver.cpp device_text.cpp diff_command.cpp distribution_command.cpp
  drawing.cpp gpus_command.cpp host_command.cpp identify_command.cpp key_command.cpp output_file.cpp
  parameter_options.cpp plan_command.cpp randperm_command.cpp tensor_text.cpp
  trace.cpp trace_comparison.cpp
  bench/cases.cpp bench/command.cpp bench/plot.cpp bench/report.cpp
  verify/cases.cpp verify/checks.cpp verify/command.cpp)
target_include_directories(shardrand_cli PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(shardrand_cli PRIVATE SHARDRAND_RELEASE="${PROJECT_VERSION}")
target_link_libraries(shardrand_cli
  PUBLIC shardrand_identify shardrand_instruments
  PRIVATE CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json shardrand_xxhash)
# A plan can have a million rows.
set_source_files_properties(plan_command.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(verify/command.cpp PROPERTIES
  COMPILE_DEFINITIONS SHARDRAND_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

add_executable(shardrand_command main.cpp)
set_target_properties(shardrand_command PROPERTIES OUTPUT_NAME shardrand)
target_include_directories(shardrand_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(shardrand_command PRIVATE shardrand_cli)
if(SHARDRAND_INSTALL AND SHARDRAND_CLI)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET shardrand_command APPEND PROPERTY
      INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${from_bin})
  endif()
  install(TARGETS shardrand_command)
endif()
