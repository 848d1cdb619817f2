#pragma once

// Everything but host.hpp, the CPU's generator. Only the functions of `Cpu`, `Cuda` and `Hip` need
// a library.
#include "shardrand/cpu.hpp"
#include "shardrand/cuda.hpp"
#include "shardrand/distributions.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/engine.hpp"
#include "shardrand/generator.hpp"
#include "shardrand/hip.hpp"
#include "shardrand/keys.hpp"
#include "shardrand/multinomial.hpp"
#include "shardrand/overlap.hpp"
#include "shardrand/philox.hpp"
#include "shardrand/replay.hpp"
#include "shardrand/serial.hpp"
#include "shardrand/shard.hpp"
#include "shardrand/state.hpp"
#include "shardrand/triton.hpp"
#include "shardrand/typed_draw.hpp"
