#pragma once

#include <type_traits>

#include "shardrand/detail/base/config.hpp"

// Turns one of a fixed list of types into a number and back, as std::variant would if it ran in
// device code.
namespace shardrand::detail {

template <class T>
struct Tag {
  using Type = T;
};

template <class... Types>
struct TypeList {};

template <class T, class... Types>
constexpr bool contains(TypeList<Types...> /*list*/) {
  return (std::is_same_v<T, Types> || ...);
}

template <class... Types, class T>
std::conditional_t<std::is_void_v<T> || contains<T>(TypeList<Types...>{}), TypeList<Types...>,
                   TypeList<Types..., T>>
operator+(TypeList<Types...> list, Tag<T> added);

/// A list that has each type once, and leaves out `void`.
template <class... Types>
using Distinct = decltype((TypeList<>{} + ... + Tag<Types>{}));

/// The position of T in the list.
template <class T, class First, class... Rest>
SHARDRAND_HOST_DEVICE constexpr unsigned kind_of(TypeList<First, Rest...> /*list*/) {
  if constexpr (std::is_same_v<T, First>) {
    return 0;
  } else {
    return 1 + kind_of<T>(TypeList<Rest...>{});
  }
}

/// Returns `visitor(Tag<T>{})` for the T at position `kind`.
SHARDRAND_CALLS_EITHER_SIDE
template <class Visitor, class First, class... Rest>
SHARDRAND_HOST_DEVICE auto visit_kind(TypeList<First, Rest...> /*list*/, unsigned kind,
                                      const Visitor& visitor) {
  if constexpr (sizeof...(Rest) > 0) {
    if (kind > 0) return visit_kind(TypeList<Rest...>{}, kind - 1, visitor);
  }
  return visitor(Tag<First>{});
}

}  // namespace shardrand::detail
