#pragma once

#include "instruments/device_facts.hpp"

namespace shardrand::instruments {

/// As Linux gives them. It knows neither the memory's clock nor its bandwidth.
DeviceFacts cpu_facts();

}  // namespace shardrand::instruments
