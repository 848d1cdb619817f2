#pragma once

#include <string>
#include <vector>

#include "helpers.hpp"
#include "shardrand/host.hpp"

inline shardrand::DType dtype_named(const std::string& name) {
  auto dtype = shardrand::DType{};
  while (to_string(dtype) != name) dtype = shardrand::DType(static_cast<int>(dtype) + 1);
  return dtype;
}

/// Holds a back end to the values and the final states that real builds of PyTorch gave.
template <class Backend>
void expect_recorded_results(const Backend& backend) {
  namespace sr = shardrand;
  for (const std::vector<std::string>& row : read_table("tables/host.txt")) {
    const sr::HostCpu cpu = row[0] == "arm" ? sr::HostCpu::arm : sr::HostCpu::x86;
    sr::HostGenerator generator({cpu, sr::Torch::named(row[1])}, 42);
    generator.draw(sr::Normal{}, sr::DType::float32, {1});

    const sr::DType dtype = dtype_named(row[4]);
    std::vector<std::uint8_t> bytes(std::size_t{257} * 255 * size_of(dtype));
    const sr::View out(bytes.data(), dtype, {257, 255}, split_words<std::int64_t>(row[5]));
    const std::vector<double> with = split_words<double>(row[3]);
    if (row[2] == "uniform") fill(backend, generator, sr::Uniform{with[0], with[1]}, out);
    if (row[2] == "normal") fill(backend, generator, sr::Normal{with[0], with[1]}, out);
    if (row[2] == "bernoulli") fill(backend, generator, sr::Bernoulli{with[0]}, out);
    if (row[2] == "exponential") fill(backend, generator, sr::Exponential{with[0]}, out);
    if (row[2] == "random") {
      const auto bounds = split_words<std::int64_t>(row[3]);
      fill(backend, generator, sr::RandInt{bounds[0], bounds[1]}, out);
    }
    for (const std::uint8_t byte : generator.state().to_bytes()) bytes.push_back(byte);
    EXPECT_EQ(sha256(bytes).substr(0, 16), row[6]) << testing::PrintToString(row);
  }
}
