if(NOT TARGET shardrand_c)
  return()
endif()

shardrand_add_test(c SOURCES errors_test.cpp values_test.cpp LIBRARIES shardrand::c)
