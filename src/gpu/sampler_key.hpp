#pragma once

#include <array>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "shardrand/detail/plan/any_sampler.hpp"

// Tells samplers apart by their parameters. Their bytes would not do, since padding holds anything.
namespace shardrand::detail::gpu {

struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

/// As many as its braces take, after the base class.
template <class Sampler, class = Sampler, class... Fields>
inline constexpr std::size_t field_count = sizeof...(Fields);
template <class Sampler, class... Fields>
inline constexpr std::size_t
    field_count<Sampler, decltype(Sampler{{}, Fields{}..., AnyField{}}), Fields...> =
        field_count<Sampler, Sampler, Fields..., AnyField>;

/// Writes a number, or all those in a sampler, without gaps. Returns where they end.
template <class T>
unsigned char* write_fields(unsigned char* to, const T& value) {
  const auto write = [&](const auto&... fields) {
    ((to = write_fields(to, fields)), ...);
    return to;
  };
  if constexpr (std::is_scalar_v<T> || std::has_unique_object_representations_v<T>) {
    std::memcpy(to, &value, sizeof value);
    return to + sizeof value;
  } else if constexpr (field_count<T> == 1) {
    const auto& [a] = value;
    return write(a);
  } else if constexpr (field_count<T> == 2) {
    const auto& [a, b] = value;
    return write(a, b);
  } else if constexpr (field_count<T> == 3) {
    const auto& [a, b, c] = value;
    return write(a, b, c);
  } else if constexpr (field_count<T> == 4) {
    const auto& [a, b, c, d] = value;
    return write(a, b, c, d);
  } else {
    const auto& [a, b, c, d, e] = value;
    return write(a, b, c, d, e);
  }
}

/// Two samplers with the same key make the same elements of the same words.
using SamplerKey = std::tuple<unsigned, DType, std::array<unsigned char, sizeof(AnySampler)>>;

inline SamplerKey key_of(const AnySampler& sampler) {
  SamplerKey key{sampler.kind(), sampler.dtype(), {}};
  visit_kind(scalar::Samplers{}, sampler.kind(), [&](auto tag) {
    write_fields(std::get<2>(key).data(), sampler.as<typename decltype(tag)::Type>());
  });
  return key;
}

}  // namespace shardrand::detail::gpu
