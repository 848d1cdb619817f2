shardrand_require(CLI11 2.1 CLI11::CLI11)
shardrand_require(fmt 8 fmt::fmt-header-only)

add_library(shardrand_cli STATIC
  cli.cpp deliver.cpp draw_commands.cpp output_file.cpp parse.cpp samplers.cpp save.cpp
  state_input.cpp table_commands.cpp tensor_text.cpp)
target_include_directories(shardrand_cli PUBLIC .)
target_compile_definitions(shardrand_cli PRIVATE SHARDRAND_VERSION="${PROJECT_VERSION}")
target_link_libraries(shardrand_cli
  PUBLIC shardrand::cpu shardrand_npy
  PRIVATE shardrand_runtime CLI11::CLI11 fmt::fmt-header-only)
# Its time goes to the back ends; more optimisation would only lengthen the first build.
target_compile_options(shardrand_cli PRIVATE $<$<CONFIG:Release>:-O1>)
shardrand_warnings(shardrand_cli)

add_executable(shardrand_command main.cpp)
set_target_properties(shardrand_command PROPERTIES OUTPUT_NAME shardrand)
target_link_libraries(shardrand_command PRIVATE shardrand_cli)
if(SHARDRAND_INSTALL AND SHARDRAND_CLI)
  install(TARGETS shardrand_command)
endif()
