#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "shardrand/detail/base/float_environment.hpp"
#include "shardrand/detail/evaluate/host_state.hpp"
#include "shardrand/detail/evaluate/strips.hpp"
#include "shardrand/detail/evaluate/tensor_op.hpp"
#include "shardrand/detail/evaluate/workers.hpp"

// A fill in plain C++, on the calling thread.
namespace shardrand::detail {

/// Rounds `count` values to the view's dtype, and writes them `step` addresses apart.
template <class Value>
SHARDRAND_NOINLINE void store_on_host(const View& out, std::int64_t address, std::int64_t step,
                                      const Value* values, int count) {
  visit_element_type(out.dtype(), [=, data = out.data()](auto tag) {
    using Element = typename decltype(tag)::Type;
    Element* first = static_cast<Element*>(data) + address;
    if (std::is_same_v<Element, Value> && step == 1) {
      std::memcpy(static_cast<void*>(first), values,
                  static_cast<std::size_t>(count) * sizeof(Value));
    } else {
      for (int i = 0; i < count; ++i) first[i * step] = to_element<Element>(values[i]);
    }
  });
}

/// The sink of a view in host memory, of any dtype.
template <class Mapping>
struct HostStore {
  static constexpr unsigned width = blocks_on_host * Mapping::neighbours;
  static constexpr bool has_fast_paths = false;

  const View& out;

  template <class Value>
  void put_some(std::int64_t address, std::int32_t step, const Value (&values)[width], int begin,
                int end) const {
    if (begin < end)
      store_on_host(out, address + std::int64_t{begin} * step, step, values + begin, end - begin);
  }
};

template <class Mapping, class Sampler>
void store_chains_as_built(const Chains& chains, const Sampler& sampler, const View& out) {
  follow_chains<Mapping>(chains, sampler, HostStore<Mapping>{out}, 0, 1);
}

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__FMA__) && \
    !defined(__CUDACC__)
// Built for any x86, each fused multiply-add is a call to the C library. So we build a second copy
// for the CPUs that have the instruction. Only g++ inlines deeply enough for that to work.
template <class Mapping, class Sampler>
[[gnu::target("avx2,fma"), gnu::flatten]] void store_chains_with_fma(const Chains& chains,
                                                                     const Sampler& sampler,
                                                                     const View& out) {
  store_chains_as_built<Mapping>(chains, sampler, out);
}

template <class Mapping, class Sampler>
void store_chains(const Chains& chains, const Sampler& sampler, const View& out) {
  const bool has_fma = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  (has_fma ? store_chains_with_fma<Mapping, Sampler>
           : store_chains_as_built<Mapping, Sampler>)(chains, sampler, out);
}
#else
template <class Mapping, class Sampler>
void store_chains(const Chains& chains, const Sampler& sampler, const View& out) {
  store_chains_as_built<Mapping>(chains, sampler, out);
}
#endif

/// False if the plan has another mapping, or rectangles that are not worth setting up.
template <class Mapping, class Sampler>
bool try_chains_on_host(const Sampler& sampler, const Sections& sections, const IndexLayout& layout,
                        const View& out) {
  if (!sections.mapping.is<Mapping>()) return false;
  constexpr unsigned width = blocks_on_host * Mapping::neighbours;
  if constexpr (Mapping::has_planes) {
    if (!RectangleCount(layout, sections, smallest_rectangle_on_host).fill_vectors_of(width))
      return false;
    for (ChainCutter cutter; !cutter.done();) {
      store_chains<Mapping>(cutter.next(layout, sections, width), sampler, out);
    }
  }
  return Mapping::has_planes;
}

template <class Sampler, class... Candidates>
void fill_serially(const Plan& plan, const View& out, TypeList<Candidates...> /*mappings*/) {
  const IndexLayout layout = plan.layout(out);
  require_reachable(plan);
  const DefaultFloatEnvironment environment;
  const auto sampler = plan.sampler().template as<Sampler>();
  if constexpr (std::is_same_v<Sampler, scalar::UniformSampler<float>>) {
    using Unit = scalar::UnitUniformSampler;
    if (Unit::replaces(sampler) &&
        try_chains_on_host<PlanarMapping<4>>(Unit(sampler), plan.sections(), layout, out)) {
      return;
    }
  }
  const auto store_strips = [&](const auto& strips) {
    store_strips_on_host(strips, 0, strips.count(), static_cast<bool*>(out.data()));
  };
  if constexpr (!(Candidates::has_planes && ...)) {
    if (visit_strips(plan, layout, store_strips)) return;
  }
  if ((try_chains_on_host<Candidates>(sampler, plan.sections(), layout, out) || ...)) return;
  follow_elements(layout, plan.sections(), sampler, 0, 1, [&](std::int64_t address, auto value) {
    store_on_host(out, address, 1, &value, 1);
  });
}

/// The plan is of one of these pairings, and no others are compiled.
template <class Pairings>
void run_serially(const Plan& plan, const Inputs& inputs, const View& out) {
  using Draws = Columns<typename Columns<Pairings>::PlainDraws>;
  if (plan.function()) {
    return plan.function().visit([&](auto tag, const auto& function) {
      using Op = typename decltype(tag)::Type;
      if constexpr (contains<Op>(Pairings{})) {
        const BoundTensorOp<Op> op(function, plan, inputs, out);
        require_reachable(plan);
        const DefaultFloatEnvironment environment;
        op.require_accepted(0, op.size());
        if (op.size() > 0) op.apply(0, op.size());
      }
    });
  }
  visit_kind(scalar::Samplers{}, plan.sampler().kind(), [&](auto tag) {
    using Sampler = typename decltype(tag)::Type;
    if constexpr (contains<Sampler>(typename Draws::Samplers{})) {
      fill_serially<Sampler>(
          plan, out, typename Columns<typename Draws::template OfSampler<Sampler>>::Mappings{});
    } else {
      refuse("draw", "expected a sampler that is listed with its distribution, got another");
    }
  });
}

}  // namespace shardrand::detail
