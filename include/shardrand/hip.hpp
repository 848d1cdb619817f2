#pragma once

// The HIP back end. Link `shardrand::hip`.
#include "shardrand/detail/backends/hip.hpp"
#include "shardrand/fill.hpp"
#include "shardrand/multinomial.hpp"
