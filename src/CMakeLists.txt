if(SHARDRAND_CPU)
  add_subdirectory(cpu)
endif()

if(TARGET shardrand_cpu AND (SHARDRAND_CLI OR SHARDRAND_TESTS OR SHARDRAND_PYTHON))
  add_subdirectory(runtime)
  add_subdirectory(npy)
  add_subdirectory(fit_sine)
endif()
