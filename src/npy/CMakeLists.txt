add_library(shardrand_npy STATIC npy.cpp)
target_include_directories(shardrand_npy PUBLIC .)
target_link_libraries(shardrand_npy PUBLIC shardrand_core)
shardrand_warnings(shardrand_npy)
