shardrand_add_test(compatibility
  SOURCES hashes_test.cpp public_names_test.cpp
  LIBRARIES shardrand_cli shardrand_xxhash hwy::hwy)
target_include_directories(compatibility_test PRIVATE ${PROJECT_SOURCE_DIR}/src)

function(shardrand_flags_test name standard)
  add_executable(flags_${name} flags_test.cpp)
  target_link_libraries(flags_${name} PRIVATE shardrand::cpu)
  target_compile_features(flags_${name} PRIVATE cxx_std_${standard})
  target_compile_options(flags_${name} PRIVATE ${ARGN})
  shardrand_warnings(flags_${name})
  add_test(NAME flags.${name} COMMAND flags_${name})
endfunction()

if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  if(NOT CMAKE_CROSSCOMPILING)
    set(native -march=native)
  endif()
  shardrand_flags_test(unoptimised 17 -O0)
  shardrand_flags_test(native 17 -O3 ${native} -ffp-contract=fast)
  shardrand_flags_test(cxx20 20 -O2)
endif()
