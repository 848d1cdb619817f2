shardrand_require(CLI11 2.1 CLI11::CLI11)
shardrand_require(fmt 8 fmt::fmt-header-only)

add_library(shardrand_fit STATIC fit.cpp)
target_include_directories(shardrand_fit PUBLIC .)
target_link_libraries(shardrand_fit PUBLIC shardrand_core)
shardrand_warnings(shardrand_fit)

add_executable(shardrand_fit_sine EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(shardrand_fit_sine PRIVATE
  shardrand_fit shardrand_runtime CLI11::CLI11 fmt::fmt-header-only)
shardrand_warnings(shardrand_fit_sine)
