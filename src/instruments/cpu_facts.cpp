#include "instruments/cpu_facts.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "cpu/simd/targets.hpp"

namespace shardrand::instruments {
namespace {

/// What follows `key` and its colon, on the first line that starts with it.
std::string field(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.rfind(key, 0) != 0) continue;
    return line.erase(0, line.find_first_not_of(" \t:", key.size()));
  }
  return "";
}

/// 0 if there is none.
std::size_t number(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 10); }

std::size_t largest_cache() {
  std::size_t kibibytes = 0;
  for (const char* index : {"0", "1", "2", "3"}) {
    const std::string folder = std::string("/sys/devices/system/cpu/cpu0/cache/index") + index;
    kibibytes = std::max(kibibytes, number(field(folder + "/size")));
  }
  return kibibytes * 1024;
}

std::size_t free_memory() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::size_t available = number(field("/proc/meminfo", "MemAvailable")) * 1024;
  const std::size_t container_limit = number(field("/sys/fs/cgroup/memory.max"));
  for (const std::size_t limit : {available, container_limit}) {
    if (limit != 0) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

DeviceFacts cpu_facts() {
  DeviceFacts facts;
  facts.backend = "cpu";
  facts.name = field("/proc/cpuinfo", "model name");
  if (facts.name.empty()) facts.name = "unnamed CPU";
  const std::int64_t target = hwy::SupportedAndGeneratedTargets()[0];
  facts.software = target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
  if (const std::size_t megahertz = number(field("/proc/cpuinfo", "cpu MHz")); megahertz != 0) {
    facts.clock_hertz = static_cast<double>(megahertz) * 1e6;
  }
  facts.cache_bytes = largest_cache();
  facts.free_bytes = free_memory();
  return facts;
}

}  // namespace shardrand::instruments
