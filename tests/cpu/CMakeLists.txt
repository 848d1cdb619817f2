shardrand_add_test(cpu
  SOURCES conformance_test.cpp engine_pass_test.cpp fill_test.cpp multinomial_test.cpp
          normals_test.cpp samplers_test.cpp sort_test.cpp triton_test.cpp
  LIBRARIES conformance shardrand::cpu hwy::hwy)
target_include_directories(cpu_test PRIVATE . ${PROJECT_SOURCE_DIR}/src)

# Sanitizers replace operator new themselves, and would take minutes over the exhaustive captures.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_sources(cpu_test PRIVATE special_functions_test.cpp)
  shardrand_add_test(allocation SOURCES allocation_test.cpp LIBRARIES shardrand::cpu)
endif()
