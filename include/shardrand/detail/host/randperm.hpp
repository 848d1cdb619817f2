#pragma once

#include <cstdint>
#include <utility>

#include "shardrand/detail/host/passes.hpp"
#include "shardrand/detail/host/word_stream.hpp"
#include "shardrand/detail/torch/discrete_rules.hpp"
#include "shardrand/view.hpp"

// PyTorch's CPU permutation is Fisher and Yates's shuffle, with one word for each swap.
namespace shardrand::detail::host {

/// Checks the arguments, and returns how many words the permutation takes.
inline Index words_of_permutation(DType dtype, const Shape& shape) {
  if (shape.size() != 1) refuse("shape", "expected one dim for randperm, got ", shape);
  require_dtype("randperm", dtype, Accepts::numbers);
  // For more elements than this, PyTorch's releases shuffle in other ways.
  constexpr std::int64_t longest_shuffle = UINT32_MAX / 20 - 1;
  const std::int64_t longest = minimum(counts_to(dtype), longest_shuffle - 1) + 1;
  if (numel(shape) > longest) {
    refuse("shape", "expected at most ", longest, " elements for a permutation in ", dtype,
           " from the CPU's generator, got ", shape[0]);
  }
  return static_cast<Index>(maximum<std::int64_t>(shape[0], 1) - 1);
}

/// Returns the state afterwards. It calls `poll` often, which may throw.
template <class Poll>
State permute(State state, const View& out, const Poll& poll) {
  const Index swaps = words_of_permutation(out.dtype(), out.shape());
  const auto length = static_cast<Index>(out.shape()[0]);
  WordStream stream(state.twister, plain::twister_passes);
  visit_element_type(out.dtype(), [&](auto tag) {
    using Element = typename decltype(tag)::Type;
    const auto at = [data = static_cast<Element*>(out.data()), step = out.strides()[0]](Index i) {
      return data + static_cast<std::int64_t>(i) * step;
    };
    for (Index i = 0; i < length; ++i) *at(i) = to_element<Element>(i);
    for (Index i = 0; i < swaps;) {
      poll();
      const Index end = minimum<Index>(i + tile_words, swaps);
      for (const std::uint32_t* word = stream.take(end - i); i < end; ++i, ++word) {
        std::swap(*at(i), *at(i + plain::tempered(*word) % static_cast<std::uint32_t>(length - i)));
      }
    }
  });
  if (swaps > 0) state.twister = stream.twister();
  return state;
}

}  // namespace shardrand::detail::host
