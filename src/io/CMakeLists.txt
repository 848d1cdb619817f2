shardrand_require(nlohmann_json 3.10.5 nlohmann_json::nlohmann_json)
shardrand_tool_library(io
  choice.cpp dtypes.cpp file_header.cpp key_input.cpp npy.cpp numbers.cpp placements.cpp
  printout.cpp reader.cpp safetensors.cpp state_input.cpp stored_tensor.cpp subscript.cpp text.cpp)
target_link_libraries(shardrand_io PRIVATE nlohmann_json::nlohmann_json)
