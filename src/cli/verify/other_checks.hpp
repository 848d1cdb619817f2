#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "shardrand/serial.hpp"
#include "shardrand/triton.hpp"
#include "verify/output.hpp"

// The checks of what is no Draw.
namespace shardrand::cli {

inline Generator verified_generator() {
  return {Gpu::named("nvidia:2:512"), State{7, (1ULL << 34) - 8}};
}

/// Each input rises along a row, from 0 to its number in `highest`.
template <class Op>
std::string check_tensor_op(instruments::Device& device, const Op& op,
                            const std::vector<float>& highest) {
  constexpr std::size_t width = 1003;
  std::vector<float> rows;
  for (const float last : highest) {
    for (std::size_t i = 0; i < width; ++i) {
      const float share = static_cast<float>(i) / (width - 1);
      rows.push_back(last * share * share);
    }
  }
  const std::shared_ptr<void> on_device = device.allocate(rows.size() * sizeof(float));
  device.write(on_device.get(), rows.data(), rows.size() * sizeof(float));
  const auto fill_from = [&](const auto& backend, const Draw& draw, float* data, const View& out) {
    if (highest.size() == 1) return shardrand::fill(backend, draw, {data, {width}}, out);
    shardrand::fill(backend, draw, {data, {width}}, {data + width, {width}}, out);
  };
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
    const Draw draw = verified_generator().draw(op, dtype, {41, width});
    const Output out(device, draw);
    fill_from(device.backend(), draw, static_cast<float*>(on_device.get()), out.view());
    Bytes expected(bytes_of(draw));
    fill_from(Serial{}, draw, rows.data(), {expected.data(), dtype, draw.shape()});
    if (const auto difference = first_difference(draw, out.read(), expected, Agreement::exact)) {
      fail("in {}, {}", to_string(dtype), *difference);
    }
  }
  return "4 tensors equal the scalar code's";
}

inline std::string check_multinomial() {
  constexpr std::int64_t rows = 9;
  constexpr std::int64_t columns = 5001;
  std::vector<float> weights(columns);
  std::iota(weights.begin(), weights.end(), 0.0F);
  std::vector<std::int64_t> samples(rows);
  Generator generator = verified_generator();
  multinomial(Cpu{}, generator, {weights.data(), {rows, columns}, {0, 1}}, {samples, {rows, 1}});
  const Bytes noise =
      scalar_bytes(verified_generator().draw(Exponential{}, DType::float32, {rows, columns}));
  std::vector<float> ratios(columns);
  for (std::size_t row = 0; row < rows; ++row) {
    std::memcpy(ratios.data(), &noise[row * columns * sizeof(float)], columns * sizeof(float));
    std::transform(weights.begin(), weights.end(), ratios.begin(), ratios.begin(), std::divides{});
    const auto winner = std::max_element(ratios.begin(), ratios.end()) - ratios.begin();
    if (samples[row] != winner) fail("row {} has sample {}, not {}", row, samples[row], winner);
  }
  return fmt::format("{} samples equal the scalar code's", rows);
}

/// A row of tests/tables/triton.txt.
inline std::string check_triton() {
  const volatile int seed = 0;  // or the compiler would work it out, and not this machine
  const float uniform = triton::rand(seed, -1);
  const float normal = triton::randn(seed, -1);
  if (uniform != 0.45550409F) fail("rand(0, -1) is {}, not 0.45550409", uniform);
  if (!(std::fabs(normal + 1.2274312F) < 2e-6F)) fail("randn(0, -1) is {}, not -1.2274312", normal);
  return "a uniform and a normal equal those of Triton's interpreter";
}

}  // namespace shardrand::cli
