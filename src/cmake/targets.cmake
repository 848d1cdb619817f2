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

# A part of the command and the Python package. Their time goes to the back ends, so more
# optimisation would only lengthen the first build.
function(shardrand_tool_library name)
  add_library(shardrand_${name} STATIC ${ARGN})
  target_include_directories(shardrand_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(shardrand_${name} PUBLIC shardrand_core)
  target_compile_options(shardrand_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  shardrand_warnings(shardrand_${name})
endfunction()
