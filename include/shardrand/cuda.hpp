#pragma once

// The CUDA back end. Link `shardrand::cuda`.
#include "shardrand/detail/backends/gpu.hpp"
#include "shardrand/fill.hpp"
#include "shardrand/multinomial.hpp"
