shardrand_require(hwy 1.0.3 hwy::hwy)
shardrand_require(nlohmann_json 3.10.5 nlohmann_json::nlohmann_json)
shardrand_tool_library(identify
  call.cpp confirm.cpp explain.cpp host_search.cpp identify.cpp regions.cpp search.cpp
  statistics.cpp witnesses.cpp word_filter.cpp wording.cpp)
set_source_files_properties(word_filter.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;$<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>")
target_link_libraries(shardrand_identify
  PUBLIC shardrand_runtime PRIVATE hwy::hwy nlohmann_json::nlohmann_json)
