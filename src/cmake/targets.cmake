# Turns on the project's warnings for one of its own targets.
function(shardrand_warnings target)
  set(flags -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
  if(SHARDRAND_WERROR)
    list(APPEND flags -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
endfunction()

# Offers shardrand_NAME as shardrand::NAME, here and in the installed package. Each has its own
# export file, so that the package can leave out one whose dependencies a machine lacks.
function(shardrand_publish name)
  add_library(shardrand::${name} ALIAS shardrand_${name})
  set_target_properties(shardrand_${name} PROPERTIES EXPORT_NAME ${name})
  if(SHARDRAND_INSTALL)
    install(TARGETS shardrand_${name} EXPORT shardrand-${name})
    install(EXPORT shardrand-${name} NAMESPACE shardrand::
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/shardrand)
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(shardrand_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# A part of the command, the C interface or the Python package. Their time goes to the back ends, so
# more optimisation would only lengthen the first build. Compiling each part as one file takes less
# than half the time; CMAKE_UNITY_BUILD=OFF suits work on a single source.
function(shardrand_tool_library name)
  add_library(shardrand_${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(shardrand_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(shardrand_${name} PUBLIC shardrand_core)
  target_compile_options(shardrand_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  shardrand_warnings(shardrand_${name})
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(shardrand_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    # Each source then sees the private names of those before it.
    target_compile_options(shardrand_${name} PRIVATE -Wno-shadow)
  endif()
endfunction()

# Keeps a source in an object of its own, so that a test can link another in its place.
function(shardrand_replaced_in_tests source)
  set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ${SHARDRAND_TESTS})
endfunction()

# Hides every symbol of a shared library that does not match the pattern. Visibility alone would
# leave those of the standard library's templates.
function(shardrand_export_only target pattern)
  if(APPLE)
    target_link_options(${target} PRIVATE LINKER:-exported_symbol,_${pattern})
  else()
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${script},--gc-sections)
  endif()
endfunction()

# The libraries that only a C++ compiler links by itself.
set(shardrand_cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER shardrand_cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
