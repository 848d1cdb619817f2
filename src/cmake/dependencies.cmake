include(FetchContent)

set(shardrand_pin_hwy https://github.com/google/highway 1.4.0)
set(shardrand_pin_fmt https://github.com/fmtlib/fmt 12.2.0)
set(shardrand_pin_CLI11 https://github.com/CLIUtils/CLI11 v2.7.2)
set(shardrand_pin_nlohmann_json https://github.com/nlohmann/json v3.12.0)
set(shardrand_pin_GTest https://github.com/google/googletest v1.18.0)
set(shardrand_pin_benchmark https://github.com/google/benchmark v1.9.1)

# Makes `target` exist: from the system's `package` if it is recent enough, else from the pin above.
function(shardrand_require package version target)
  if(NOT TARGET ${target})
    find_package(${package} ${version} CONFIG QUIET)
  endif()
  if(TARGET ${target})
    return()
  endif()
  message(STATUS "shardrand: ${package} ${version} or later is not installed; fetching it")
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  foreach(setting IN ITEMS BUILD_SHARED_LIBS BUILD_TESTING HWY_ENABLE_CONTRIB HWY_ENABLE_EXAMPLES
          HWY_ENABLE_INSTALL HWY_ENABLE_TESTS FMT_INSTALL CLI11_INSTALL JSON_Install INSTALL_GTEST
          BENCHMARK_ENABLE_INSTALL BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_WERROR)
    set(${setting} OFF)
  endforeach()
  set(CMAKE_POLICY_DEFAULT_CMP0126 NEW)
  # The first declaration of a name wins, so an earlier one would take a parent project's place.
  list(POP_FRONT shardrand_pin_${package} repository tag)
  FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON)
  FetchContent_MakeAvailable(${package})
  if(package STREQUAL hwy AND NOT TARGET hwy::hwy)
    add_library(hwy::hwy ALIAS hwy)
  endif()
  # Keeps our warnings out of their headers.
  get_target_property(fetched ${target} ALIASED_TARGET)
  get_target_property(includes ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(fetched AND includes)
    set_property(TARGET ${fetched} PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES ${includes})
  endif()
endfunction()

# Makes shardrand_NAME, for a library that is used through its headers alone.
function(shardrand_require_header name header repository tag)
  string(TOUPPER ${name}_INCLUDE_DIR folder)
  find_path(${folder} ${header})
  if(NOT ${folder})
    FetchContent_Declare(shardrand_${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag}
                         GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(shardrand_${name})
    set(${folder} ${shardrand_${name}_SOURCE_DIR} ${shardrand_${name}_SOURCE_DIR}/include)
  endif()
  add_library(shardrand_${name} INTERFACE)
  target_include_directories(shardrand_${name} SYSTEM INTERFACE ${${folder}})
endfunction()
