#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "shardrand/draw.hpp"

/// In hexadecimal.
std::string sha256(const void* data, std::size_t size);

template <class Bytes>
std::string sha256(const Bytes& items) {
  return sha256(items.data(), items.size() * sizeof items[0]);
}

std::string read_file(const std::string& path);

/// The rows of a file under tests/, each of whose fields ends in " |". Never empty.
std::vector<std::vector<std::string>> read_table(const std::string& name);

template <class T>
std::vector<T> split_words(const std::string& text) {
  std::istringstream stream(text);
  std::vector<T> words;
  for (T word; stream >> word;) words.push_back(word);
  return words;
}

/// Through the header-only path.
template <class T = double>
std::vector<T> values_of(const shardrand::Draw& draw) {
  std::vector<T> values(static_cast<std::size_t>(draw.numel()));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = draw.at<T>(static_cast<std::int64_t>(i));
  return values;
}

// Compiled once: reading an element instantiates every sampler.
extern template std::vector<double> values_of(const shardrand::Draw&);
extern template std::vector<std::int64_t> values_of(const shardrand::Draw&);

/// To the digits that PyTorch prints.
testing::AssertionResult prints_as(const shardrand::Draw& draw, const std::vector<double>& printed);

/// Whether `call` throws an Error about `subject` that contains `detail`.
testing::AssertionResult refuses(const std::function<void()>& call, std::string_view subject,
                                 std::string_view detail = "");

#define EXPECT_REFUSED(expression, ...) \
  EXPECT_TRUE(refuses([&] { static_cast<void>(expression); }, __VA_ARGS__))
