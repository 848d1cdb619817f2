include(CMakePackageConfigHelpers)

set(cpu_links_highway OFF)
if(TARGET shardrand_cpu AND NOT TARGET hwy)
  set(cpu_links_highway ON)
endif()
if(TARGET shardrand_cuda)
  get_target_property(cuda_major shardrand_cuda SHARDRAND_TOOLKIT)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/shardrand-config.cmake.in shardrand-config.cmake @ONLY)
write_basic_package_version_file(shardrand-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/shardrand-config.cmake
              ${PROJECT_BINARY_DIR}/shardrand-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/shardrand)
install(DIRECTORY include/ TYPE INCLUDE)
