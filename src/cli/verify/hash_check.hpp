#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <string>
#include <vector>

#include "verify/cases.hpp"
#include "verify/output.hpp"

// The check against the outputs of real GPUs.
namespace shardrand::cli {

inline std::string xxh128(const std::vector<unsigned char>& bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

inline std::string check_hashes(instruments::Device& device) {
  const std::vector<PublishedHash> hashes = published_hashes();
  for (const PublishedHash& published : hashes) {
    in_draw(device, published.command, [&] {
      const Draw draw = Drawing(published.command).first();
      const Output out(device, draw);
      shardrand::fill(device.backend(), draw, out.view());
      const std::string actual = xxh128(out.read());
      if (actual == published.xxh128) return;
      out.require_values_of(draw);
      fail("its XXH128 is {}, not {}", actual, published.xxh128);
    });
  }
  return fmt::format("{} outputs of real GPUs", hashes.size());
}

}  // namespace shardrand::cli
