shardrand_require(hwy 1.0.3 hwy::hwy)
find_package(Threads REQUIRED)

shardrand_tool_library(c_calls arguments.cpp distributions.cpp shardrand.cpp)

# Each library holds these parts whole, so that a program links one file.
set(parts shardrand_c_calls shardrand_runtime shardrand_io shardrand_cpu)
set(links Threads::Threads ${CMAKE_DL_LIBS})
if(TARGET hwy)
  list(APPEND parts hwy)
else()
  list(APPEND links hwy::hwy)
endif()
if(TARGET shardrand_cuda)
  list(APPEND links shardrand_cuda)
endif()
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

get_target_property(includes shardrand_core INTERFACE_INCLUDE_DIRECTORIES)
add_library(shardrand_c SHARED ${objects})
add_library(shardrand_c_static STATIC ${objects})
foreach(name IN ITEMS c c_static)
  set_target_properties(shardrand_${name} PROPERTIES OUTPUT_NAME shardrand LINKER_LANGUAGE CXX)
  target_include_directories(shardrand_${name} INTERFACE ${includes})
  target_link_libraries(shardrand_${name} PRIVATE ${links})
  shardrand_publish(${name})
endforeach()

# A C compiler does not add the C++ runtime.
target_link_libraries(shardrand_c_static INTERFACE ${shardrand_cxx_runtime})

# The HIP back end's module is looked for beside the library.
set_target_properties(shardrand_c PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
shardrand_export_only(shardrand_c shardrand_*)
