#include "verify/cases.hpp"

#include "io/text.hpp"

namespace shardrand::cli {

std::vector<PublishedHash> published_hashes() {
  constexpr std::string_view table =
#include "real_gpu_hashes.inc"
      ;
  std::vector<PublishedHash> hashes;
  for (const std::string_view line : io::split_at(table, "\n")) {
    if (line.empty() || line[0] == '#') continue;
    const std::vector<std::string_view> fields = io::split_at(line, "|");
    hashes.push_back({std::string(fields.at(2)), std::string(fields.at(1))});
  }
  return hashes;
}

const std::vector<std::string_view> common_layouts = {
    // Tails, and each width at which dropout reads.
    "--shape 1",
    "--shape 1003",
    "--shape 2054",
    "--shape 3076",
    "--shape 9224",
    // Shards under both seedings.
    "--shape 33,130 --mesh 2,2 --placements S0,S1 --rank 3",
    "--shape 40,256 --mesh 4 --placements S1 --rank 1 --single-device",
    "--shape 48,200 --mesh 2,3 --placements SS0:3,S0 --rank 4 --single-device",
    "--shape 37,301 --slice 2:,5:120",
    "--shape 24,368 --slice :,184:",  // Its chains wrap.
    // Element by element.
    "--shape 37,301 --slice ::3,1::7",
    "--shape 1000,9 --slice :,4",
    // Another order in memory, and gaps.
    "--shape 30,50 --strides 2,61",
    // Where a giant tensor is split, and indices outgrow 32 bits.
    "--shape 8589934592 --slice 4294966296:4294968296",
};

const std::vector<std::string_view> attention_layouts = {
    "--shape 1,1,1,3",
    "--shape 2,3,32,64",
    "--shape 2,3,37,101",
    "--shape 2,4,40,96 --mesh 2,2 --placements S1,SS2:2 --rank 3 --single-device",
    "--shape 2,3,37,101 --slice :,1:,5:,7:90",
    "--shape 2,3,37,101 --slice :,:,::3,1::7",
    "--shape 8,64,131072,131072 --slice 7:,63:,131000:,130900:",
};

// clang-format off
const std::vector<DistributionCase> verified_distributions = {
    // name          command                                            NVIDIA     AMD
    {"rand",         "rand --low=-2.5 --high 7.3",                      "",        "float16 complex32"},
    {"randn",        "randn --mean 0.25 --std 0.7",                     "",        "all"},
    {"randint",      "randint --high 2",                                "",        ""},
    {"randint-100",  "randint --low 3 --high 100",                      "",        ""},
    {"randint-wide", "randint --low=-2000000000 --high 2000000001",     "",        ""},
    {"random",       "random",                                          "",        ""},
    {"bernoulli",    "bernoulli --p 0.3",                               "",        ""},
    {"geometric",    "geometric --p 0.3",                               "float64", "all", true},
    {"exponential",  "exponential --lambd 0.7",                         "",        "all"},
    {"log-normal",   "log-normal --mean 0.1 --std 0.7",                 "",        "all"},
    {"cauchy",       "cauchy --median 0.5 --sigma 1.5",                 "",        "all"},
    {"dropout-mask", "dropout-mask --p 0.3",                            "",        ""},
    {"exponential-2.16", "exponential --lambd 0.7 --torch 2.16",        "",        "all"},
    {"dropout-2.16", "dropout-mask --p 0.3 --torch 2.16",               "",        ""},
    {"attention-mask", "attention-mask --p 0.3 --kernel flash",           "",        "", false, &attention_layouts},
    {"attention-efficient", "attention-mask --p 0.3 --kernel efficient",       "",        "", false, &attention_layouts},
    {"key-randint",  "randint --low 3 --high 100 --key 7,4294967200",   "",        ""},
    {"bits",         "bits --key 7,4294967200",                         "",        ""},
    {"key-rand",     "rand --low=-2.5 --high 7.3 --key 7,4294967200",   "",        ""},
    {"key-randn",    "randn --mean 0.25 --std 0.7 --key 7,4294967200",  "",        ""},
};
// clang-format on

const std::vector<std::string_view> verified_profiles = {
    "--gpu nvidia:2:512",
    "--gpu nvidia:3:256 --math portable",
    "--gpu amd:2:512",
};

}  // namespace shardrand::cli
