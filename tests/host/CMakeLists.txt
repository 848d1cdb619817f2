shardrand_add_test(host SOURCES generator_test.cpp LIBRARIES shardrand::cpu hwy::hwy)
target_include_directories(host_test PRIVATE ${PROJECT_SOURCE_DIR}/src)

# Its program links no library, and lets the compiler fuse whatever it can.
shardrand_add_test(host_headers SOURCES headers_test.cpp)
target_compile_options(host_headers_test PRIVATE -O2 -ffp-contract=fast
  $<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native>)
