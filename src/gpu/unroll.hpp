#pragma once

#include "shardrand/detail/config.hpp"

// An array stays in registers only if every loop over it is unrolled.
#ifdef SHARDRAND_DEVICE_PASS
#define SHARDRAND_UNROLL _Pragma("unroll")
#else
#define SHARDRAND_UNROLL
#endif
