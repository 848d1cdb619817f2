#include "device_text.hpp"

#include <fmt/format.h>

namespace shardrand::cli {

std::string device_text(const instruments::DeviceFacts& facts) {
  std::string text = fmt::format("{}: {} ({})\n ", facts.backend, facts.name, facts.software);
  if (facts.gpu) text += fmt::format(" {},", *facts.gpu);
  if (facts.threads)
    text += fmt::format(" {} thread{},", *facts.threads, *facts.threads == 1 ? "" : "s");
  if (facts.clock_hertz) text += fmt::format(" clock {:.0f} MHz,", *facts.clock_hertz / 1e6);
  if (facts.memory_clock_hertz) {
    text += fmt::format(" memory clock {:.0f} MHz,", *facts.memory_clock_hertz / 1e6);
  }
  if (facts.cache_bytes != 0) {
    text += fmt::format(" cache {},", size_text(static_cast<double>(facts.cache_bytes)));
  }
  if (!facts.peak_bytes_per_second) return text + " peak bandwidth unknown\n";
  return text + fmt::format(" peak bandwidth {:.0f} GB/s\n", *facts.peak_bytes_per_second / 1e9);
}

std::string size_text(double bytes) {
  constexpr const char* units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < std::size(units); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units[unit]);
}

}  // namespace shardrand::cli
