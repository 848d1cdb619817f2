#pragma once

// The CUDA back end. Link `shardrand::cuda`.
#include "shardrand/detail/backends/cuda.hpp"
#include "shardrand/fill.hpp"
#include "shardrand/multinomial.hpp"
