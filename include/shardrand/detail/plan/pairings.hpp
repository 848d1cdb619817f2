#pragma once

#include <type_traits>

#include "shardrand/detail/base/type_list.hpp"
#include "shardrand/detail/mapping/mappings.hpp"
#include "shardrand/detail/values/scalar.hpp"
#include "shardrand/detail/values/tensor_functions.hpp"
#include "shardrand/distributions.hpp"
#include "shardrand/dtype.hpp"

// What a row of pairings.inl is made of, and the lists that follow from those rows.
namespace shardrand::detail {

/// A set of dtypes has a bit for each. A complex dtype counts as its parts.
template <class... Elements>
inline constexpr unsigned dtypes = ((1U << static_cast<unsigned>(dtype_of<Elements>)) | ... | 0U);
inline constexpr unsigned float64_set = dtypes<double>;
inline constexpr unsigned half_set = dtypes<Float16, BFloat16>;
inline constexpr unsigned float_set = dtypes<float> | half_set;
inline constexpr unsigned wide_set = dtypes<double, std::int64_t, std::uint64_t>;

/// A sampler and a mapping with which a distribution draws some dtypes. Those that are `Tuned` get
/// a GPU kernel of their own, and the others share one.
template <class ItsDistribution, class ItsSampler, class ItsMapping, unsigned DTypes,
          unsigned Tuned = 0>
struct Pairing {
  using Distribution = ItsDistribution;
  using Sampler = ItsSampler;
  using Mapping = ItsMapping;
  using Function = void;
  static constexpr unsigned drawn = DTypes, tuned = Tuned;
};

/// An op that reads tensors. See values/tensor_functions.hpp.
template <class Distribution, class ItsFunction, class Sampler, class Mapping>
struct TensorOp : Pairing<Distribution, Sampler, Mapping, 0> {
  using Function = ItsFunction;
};

template <bool Keeps, class T>
using KeptIf = std::conditional_t<Keeps, T, void>;

template <class List>
struct Columns;
template <class... Row>
struct Columns<TypeList<Row...>> {
  using Samplers = Distinct<typename Row::Sampler...>;
  using Mappings = Distinct<typename Row::Mapping...>;
  using Functions = Distinct<typename Row::Function...>;
  using TensorOps = Distinct<KeptIf<!std::is_void_v<typename Row::Function>, Row>...>;
  using PlainDraws = Distinct<KeptIf<std::is_void_v<typename Row::Function>, Row>...>;
  template <class Distribution>
  using OfDistribution =
      Distinct<KeptIf<std::is_same_v<typename Row::Distribution, Distribution>, Row>...>;
  template <class Sampler>
  using OfSampler = Distinct<KeptIf<std::is_same_v<typename Row::Sampler, Sampler>, Row>...>;
  template <unsigned DTypes>
  using OfDTypes = Distinct<KeptIf<(Row::drawn & DTypes) != 0, Row>...>;
};

namespace scalar {
#include "shardrand/detail/plan/pairings.inl"
}  // namespace scalar

using Mappings = Columns<scalar::Pairings>::Mappings;
using TensorOps = Columns<scalar::Pairings>::TensorOps;

// The list is a parameter because nvcc mistranslates the alias otherwise.
template <class Distribution, class List = scalar::Pairings>
using PairingsOf = typename Columns<List>::template OfDistribution<Distribution>;

}  // namespace shardrand::detail
