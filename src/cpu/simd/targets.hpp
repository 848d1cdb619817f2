#pragma once

// One Highway target per vector width. The others would add build time and no speed, and SVE's
// vectors cannot be members of a struct. The bit after HWY_NEON is NEON without AES, where it
// exists.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128 | HWY_SCALAR))
#endif

#include <hwy/targets.h>
