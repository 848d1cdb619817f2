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
