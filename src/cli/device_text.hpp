#pragma once

#include <string>

#include "instruments/device_facts.hpp"

namespace shardrand::cli {

/// The lines that head a report on a device.
std::string device_text(const instruments::DeviceFacts& facts);

/// Like "1.5 GiB".
std::string size_text(double bytes);

}  // namespace shardrand::cli
