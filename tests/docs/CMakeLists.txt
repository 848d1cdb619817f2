if(CMAKE_CROSSCOMPILING)
  return()
endif()

shardrand_add_test(docs
  SOURCES diffusion_test.cpp docs_test.cpp examples_test.cpp
  LIBRARIES shardrand::cpu)
add_dependencies(docs_test shardrand_command)

add_executable(readme_example readme_example.cpp)
target_link_libraries(readme_example PRIVATE shardrand::cpu)
shardrand_warnings(readme_example)
add_test(NAME docs.readme_example COMMAND readme_example)
set_tests_properties(docs.readme_example PROPERTIES
  PASS_REGULAR_EXPRESSION "^0.1940 2.1614 -0.1721\n$")
