#pragma once

#include "instruments/gpu/hip.hpp"

struct Platform : shardrand::detail::gpu::HipInstruments {
  static constexpr bool is_hardware = true;
};
