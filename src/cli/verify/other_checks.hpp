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

inline std::string check_bernoulli(instruments::Device& device) {
  const Shape shape{301, 1003};
  std::vector<float> p(1003);
  for (std::size_t i = 0; i < p.size(); ++i) p[i] = static_cast<float>(i) / 1002;
  const std::shared_ptr<void> p_on_device = device.allocate(p.size() * sizeof(float));
  device.write(p_on_device.get(), p.data(), p.size() * sizeof(float));
  for (const DType dtype : {DType::boolean, DType::bfloat16, DType::float32, DType::float64}) {
    const Draw alike = verified_generator().draw(Bernoulli{}, dtype, shape);
    const Output out(device, alike);
    Generator generator = verified_generator();
    shardrand::bernoulli(device.backend(), generator,
                         {p_on_device.get(), DType::float32, {p.size()}, {1}}, out.view());
    Bytes expected(bytes_of(alike));
    generator = verified_generator();
    bernoulli(Serial{}, generator, View{p}, {expected.data(), dtype, shape});
    if (const auto difference = first_difference(alike, out.read(), expected, Agreement::exact)) {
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
