#pragma once

#include "instruments/gpu/cuda.hpp"

struct Platform : shardrand::detail::gpu::CudaInstruments {
  static constexpr bool is_hardware = true;
};
