#pragma once

#if defined(__HIP__)
#define SHARDRAND_HOST_DEVICE __attribute__((host, device))
#elif defined(__CUDACC__)
#define SHARDRAND_HOST_DEVICE __host__ __device__
#else
#define SHARDRAND_HOST_DEVICE
#endif

// Set only while a GPU compiler generates device code.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define SHARDRAND_DEVICE_PASS
#endif
