cmake_minimum_required(VERSION 3.22)
project(latent C)

find_package(shardrand REQUIRED COMPONENTS c c_static)
foreach(library IN ITEMS c c_static)
  add_executable(with_${library} latent.c)
  target_link_libraries(with_${library} PRIVATE shardrand::${library})
endforeach()
