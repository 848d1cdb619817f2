# Defines shardrand::amdhip, the HIP runtime for a host compiler, if it is installed. The package
# that comes with HIP would demand all of ROCm's compiler stack.
find_library(SHARDRAND_AMDHIP_LIBRARY amdhip64 HINTS ENV ROCM_PATH PATHS /opt/rocm
             PATH_SUFFIXES lib)
find_path(SHARDRAND_AMDHIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH PATHS /opt/rocm
          PATH_SUFFIXES include)
if(SHARDRAND_AMDHIP_LIBRARY AND SHARDRAND_AMDHIP_INCLUDE_DIR AND NOT TARGET shardrand::amdhip)
  add_library(shardrand::amdhip SHARED IMPORTED)
  set_target_properties(shardrand::amdhip PROPERTIES
    IMPORTED_LOCATION ${SHARDRAND_AMDHIP_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${SHARDRAND_AMDHIP_INCLUDE_DIR}
    INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)
endif()
