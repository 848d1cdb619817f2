#pragma once

#include <cassert>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "shardrand/detail/evaluate/vector_sink.hpp"
#include "shardrand/detail/values/native_sampler.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/generator.hpp"
#include "shardrand/keys.hpp"

namespace shardrand {

/// A draw whose distribution and element type are known when the program is compiled, for use
/// inside a kernel or loop of your own. Only that distribution's code is compiled in, and the
/// values are those that `fill` stores. Needs no library. It is trivially copyable, so pass it to a
/// kernel by value.
///
/// T stores the draw's dtype: `bool` for a mask. With a `Width`, it hands over vectors of so many
/// elements: choose as many as make 16 bytes of the arrays that you read.
template <class Distribution, class T, int Width = 1>
class TypedDraw {
  static_assert(Width == 1 || Width == 4 || Width == 8 || Width == 16);
  using Pairings = detail::TypedPairings<Distribution, detail::StoredPart<T>>;
  using Index = detail::Index;

 public:
  /// Refuses a draw of another distribution or dtype.
  explicit TypedDraw(const Draw& draw) : TypedDraw(checked(draw)) {}

  [[nodiscard]] SHARDRAND_HOST_DEVICE std::int64_t numel() const { return numel_; }

  /// Calls `function(number, element)` for a share of the elements, by their row-major numbers, in
  /// no set order. Workers 0 to `workers - 1` together get each element exactly once, provided that
  /// all run on the host or all on a device. Each block is computed once where the layout allows.
  /// The host refuses any other worker, and on a device it has no share.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class Function>
  SHARDRAND_HOST_DEVICE void for_each(std::int64_t worker, std::int64_t workers,
                                      Function&& function) const {
    static_assert(Width == 1, "a draw of vectors takes two functions: one loads, and one uses");
    share(worker, workers, function, [&](auto mapping, auto common) {
      using Mapping = typename decltype(mapping)::Type;
      return detail::FunctionSink<T, Mapping, Function, decltype(common)::value>{function};
    });
  }

  /// The same for vectors: it calls `function(positions, elements, load(positions))`, with a
  /// `Positions<Width>` and a `Vector<T, Width>`. Where the layout allows, `load` runs for four
  /// vectors before any is drawn, so it must not read what `function` writes for another.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class Load, class Function>
  SHARDRAND_HOST_DEVICE void for_each(std::int64_t worker, std::int64_t workers, Load&& load,
                                      Function&& function) const {
    static_assert(Width > 1, "give the typed draw a width, as in TypedDraw<Normal, float, 4>");
    const detail::OneAsVector<T, Width, Load, Function> one{load, function};
    share(worker, workers, one, [&](auto /*mapping*/, auto common) {
      return detail::VectorSink<T, Width, Load, Function, decltype(common)::value>{load, function};
    });
  }

  /// The element with this row-major number. It takes a whole block, and several divisions. The
  /// host refuses a number out of range, and a device stops the kernel.
  SHARDRAND_CALLS_EITHER_SIDE
  [[nodiscard]] SHARDRAND_HOST_DEVICE T at(std::int64_t number) const {
#if defined(__HIP_DEVICE_COMPILE__)
    if (number < 0 || number >= numel()) __builtin_trap();  // HIP's assert needs a stack
#elif defined(SHARDRAND_DEVICE_PASS)
    assert(number >= 0 && number < numel());
#else
    if (number < 0 || number >= numel()) {
      detail::refuse("index", "expected one of ", numel(), " elements, got number ", number);
    }
#endif
    return element(static_cast<Index>(number));
  }

 private:
  static constexpr unsigned parts = detail::Parts<T>::count;

  static const detail::Plan& checked(const Draw& draw) {
    const std::string_view expected = detail::name_of<Distribution>;
    if (detail::distribution_of(draw) != expected || draw.dtype() != dtype_of<T>) {
      detail::refuse("draw", "expected ", expected, " in ", dtype_of<T>, ", got ",
                     detail::distribution_of(draw), " in ", draw.dtype());
    }
    detail::plan_of(draw).require_no_inputs();
    return detail::plan_of(draw);
  }

  explicit TypedDraw(const detail::Plan& plan)
      : sampler_(plan.sampler()),
        plan_(plan, Width),
        numel_(plan.numel()),
        pairing_(find_pairing(Pairings{})) {}

  template <class... All>
  [[nodiscard]] unsigned find_pairing(detail::TypeList<All...> /*list*/) const {
    const bool matches[] = {
        (sampler_.kind() == detail::kind_of<typename All::Sampler>(detail::scalar::Samplers{}) &&
         plan_.mapping().template is<typename All::Mapping>())...};
    for (unsigned pairing = 0; pairing < sizeof...(All); ++pairing) {
      if (matches[pairing]) return pairing;
    }
    detail::refuse("draw", "expected a sampler that is listed with its distribution, got another");
  }

  /// Hands a worker's chains to `sink_for(mapping, common)`, or else its elements to `put_one`.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class PutOne, class SinkFor>
  SHARDRAND_HOST_DEVICE void share(std::int64_t worker, std::int64_t workers, PutOne& put_one,
                                   const SinkFor& sink_for) const {
#ifdef SHARDRAND_DEVICE_PASS
    if (worker < 0 || worker >= workers) return;  // an assert would slow all of the kernel's loads
#else
    if (worker < 0 || worker >= workers) {
      detail::refuse("worker", "expected one of ", workers, " workers, counted from 0, got ",
                     worker);
    }
#endif
    const auto first = static_cast<Index>(worker);
    const auto step = static_cast<Index>(workers);
    const bool done = detail::visit_kind(Pairings{}, pairing_, [&](auto tag) {
      using Pairing = typename decltype(tag)::Type;
      return follow<typename Pairing::Mapping>(sampler_.as<typename Pairing::Sampler>(), first,
                                               step, sink_for);
    });
    SHARDRAND_KEEP_LOOP
    for (Index number = first; !done && number < static_cast<Index>(numel_); number += step) {
      put_one(static_cast<std::int64_t>(number), element(number));
    }
  }

  /// False, having done nothing, where the elements are to be taken one by one.
  SHARDRAND_CALLS_EITHER_SIDE
  template <class Mapping, class Sampler, class SinkFor>
  [[nodiscard]] SHARDRAND_HOST_DEVICE bool follow(const Sampler& sampler, Index worker,
                                                  Index workers, const SinkFor& sink_for) const {
    // A GPU nearly always draws its own vendor's normals, so those get a sampler with no branches.
    constexpr bool any_normal = std::is_same_v<Sampler, detail::scalar::NormalSampler<float>>;
#ifdef SHARDRAND_DEVICE_PASS
    if constexpr (any_normal) {
      using Native = detail::NativeSampler<detail::scalar::hardware::vendor, Sampler>;
      if (Native::replaces(sampler)) {
        return follow<Mapping>(Native{sampler}, worker, workers, sink_for);
      }
    }
#endif
    const auto sink = sink_for(detail::Tag<Mapping>{}, std::bool_constant<!any_normal>{});
    const auto visit = [&](const detail::Chains& chains) {
      if constexpr (Mapping::has_planes) {
        detail::follow_chains<Mapping>(chains, sampler, sink, worker, workers);
      }
    };
    if constexpr (detail::on_device || Width > 1) {
      return plan_.for_each_prepared(visit);
    } else {
      return plan_.for_each_on_host(workers, visit);
    }
  }

  SHARDRAND_CALLS_EITHER_SIDE
  [[nodiscard]] SHARDRAND_HOST_DEVICE T element(Index number) const {
    const auto value_of = [&](unsigned part) {
      const detail::BlockAndPlace source = plan_.block_and_place(number * parts + part);
      return detail::visit_kind(Pairings{}, pairing_, [&](auto tag) {
        using Sampler = typename decltype(tag)::Type::Sampler;
        return detail::value_at(sampler_.as<Sampler>(), source.block, source.place);
      });
    };
    decltype(value_of(0)) values[parts];
    SHARDRAND_UNROLL
    for (unsigned part = 0; part < parts; ++part) values[part] = value_of(part);
    return detail::element_of<T>(values);
  }

  detail::AnySampler sampler_;
  detail::PreparedPlan plan_;
  std::int64_t numel_;
  unsigned pairing_;  // its position in the list
};

}  // namespace shardrand
