cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(shardrand REQUIRED COMPONENTS ${BACKEND})
add_executable(consumer uses_${BACKEND}.cpp)
target_link_libraries(consumer PRIVATE shardrand::${BACKEND})
