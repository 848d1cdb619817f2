#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <utility>
#include <vector>

#include "oracle.hpp"
#include "shardrand/dtype.hpp"
#include "shardrand/shardrand.h"

#define EXPECT_OK(call) EXPECT_EQ(call, SHARDRAND_OK) << shardrand_last_error()

using oracle::Sizes;
using OwnedGenerator = std::unique_ptr<shardrand_generator, void (*)(shardrand_generator*)>;
using OwnedDraw = std::unique_ptr<shardrand_draw, void (*)(shardrand_draw*)>;

inline OwnedGenerator gpu_generator(const char* gpu, std::uint64_t seed,
                                    const char* torch = nullptr) {
  shardrand_generator* made = nullptr;
  EXPECT_OK(shardrand_generator_new(gpu, torch, SHARDRAND_MATH_GPU, seed, &made));
  return {made, shardrand_generator_free};
}

inline OwnedGenerator host_generator(const char* cpu, std::uint64_t seed,
                                     const char* torch = nullptr) {
  shardrand_generator* made = nullptr;
  EXPECT_OK(shardrand_generator_new_host(cpu, torch, seed, &made));
  return {made, shardrand_generator_free};
}

/// Calls a function whose last argument receives a draw.
template <class Function, class... Arguments>
OwnedDraw draw_by(Function function, Arguments... arguments) {
  shardrand_draw* made = nullptr;
  EXPECT_OK(function(arguments..., &made));
  return {made, shardrand_draw_free};
}

/// A tensor with its memory, which has no gaps.
template <class T>
struct Tensor : shardrand_tensor {
  Sizes shape, strides;
  std::vector<T> values;

  Tensor(shardrand_dtype dtype, Sizes its_shape, Sizes its_strides = {})
      : shardrand_tensor{}, shape(std::move(its_shape)), strides(std::move(its_strides)) {
    size = static_cast<std::size_t>(oracle::product(shape)) * size_of(shardrand::DType(dtype));
    values.resize(size / sizeof(T));
    data = values.data();
    layout = {dtype, static_cast<int>(shape.size()), shape.data(),
              strides.empty() ? nullptr : strides.data()};
  }
  Tensor(const Tensor&) = delete;
  Tensor(Tensor&&) noexcept = default;
};

inline Tensor<float> floats(const Sizes& shape, const Sizes& strides = {}) {
  return {SHARDRAND_FLOAT32, shape, strides};
}
