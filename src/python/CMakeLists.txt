find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
                                             ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# STABLE_ABI applies under pip, from Python 3.12 on.
nanobind_add_module(shardrand_python NB_SUPPRESS_WARNINGS STABLE_ABI
  distributions.cpp draws.cpp files.cpp host.cpp interrupts.cpp module.cpp profiles.cpp
  shards.cpp target.cpp tensor_ops.cpp triton.cpp)
set_target_properties(shardrand_python PROPERTIES OUTPUT_NAME _core)
target_compile_definitions(shardrand_python PRIVATE SHARDRAND_RELEASE="${PROJECT_VERSION}")
target_link_libraries(shardrand_python PRIVATE shardrand_cli)
shardrand_export_only(shardrand_python Py*)
shardrand_warnings(shardrand_python)
install(TARGETS shardrand_python LIBRARY DESTINATION shardrand COMPONENT python)
