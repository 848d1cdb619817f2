#pragma once

// The HIP back end. Link `shardrand::hip`.
#include "shardrand/detail/backends/gpu.hpp"
#include "shardrand/fill.hpp"
#include "shardrand/multinomial.hpp"
