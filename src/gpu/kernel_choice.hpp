#pragma once

#include <cstdint>
#include <type_traits>

#include "gpu/launcher.hpp"
#include "shardrand/detail/values/native_normal.hpp"

namespace shardrand::detail::gpu {

/// Picks the kernel for a fill that is not empty, and hands the work to a launcher.
template <class Api>
class KernelChoice {
 public:
  KernelChoice(Launcher<Api>& launcher, const Plan& plan, const View& out)
      : launcher_(launcher),
        plan_(plan),
        layout_(plan.layout(out)),
        memory_{out.data(), facts(plan.dtype()).part} {}

  void enqueue() const {
    const bool has_strips = visit_strips(plan_, layout_, [&](const auto& strips) {
      using Kernel = StripKernel<std::decay_t<decltype(strips)>>;
      launcher_.launch_over(strips.count(), Kernel{strips, static_cast<bool*>(memory_.data)});
    });
    if (has_strips) return;
    // Setting up a rectangle takes the host about as long as this many elements take the
    // ElementKernel.
    constexpr Index smallest_rectangle = 1 << 14;
    const RectangleCount rectangles(layout_, plan_.sections(), smallest_rectangle);
    const bool regular = rectangles.fill_vectors_of(Store<BFloat16>::width) || layout_.size() == 1;
    visit_kind(scalar::Samplers{}, plan_.sampler().kind(), [&](auto tag) {
      using Sampler = typename decltype(tag)::Type;
      const auto sampler = plan_.sampler().template as<Sampler>();
      using Pairings = Columns<Columns<scalar::Pairings>::PlainDraws>::OfSampler<Sampler>;
      if (regular && try_chains(sampler, Pairings{})) return;
      launcher_.launch_over(layout_.size(),
                            ElementKernel<Sampler>{sampler, plan_.sections(), layout_, memory_});
    });
  }

 private:
  template <class Sampler, class... Pairing>
  [[nodiscard]] bool try_chains([[maybe_unused]] const Sampler& sampler,
                                TypeList<Pairing...> /*list*/) const {
    return (try_pairing<Pairing>(sampler) || ...);
  }

  /// A pairing has a ChainKernel for each of its tuned dtypes, and one for all the others. Where
  /// the vendor has a faster form of the sampler, the tuned kernels are for that alone.
  template <class Pairing, class Sampler>
  [[nodiscard]] bool try_pairing([[maybe_unused]] const Sampler& sampler) const {
    using Mapping = typename Pairing::Mapping;
    using Native = NativeNormalSampler<Api::vendor>;
    constexpr bool has_native = std::is_same_v<Sampler, scalar::NormalSampler<float>>;
    if constexpr (has_native) {
      if (Native::replaces(sampler)) return try_tuned<Pairing>(Native::of(sampler), Elements{});
    } else if constexpr (Mapping::has_planes) {
      if (try_tuned<Pairing>(sampler, Elements{})) return true;
    }
    if constexpr (Mapping::has_planes && (has_native || Pairing::drawn != Pairing::tuned)) {
      return try_kernel<Mapping, AnyStore>(sampler);
    } else {
      return false;
    }
  }

  using Elements = TypeList<float, double, Float16, BFloat16, bool, std::int32_t, std::int64_t>;

  template <class Pairing, class Sampler, class... Element>
  [[nodiscard]] bool try_tuned(const Sampler& sampler, TypeList<Element...> /*list*/) const {
    const auto try_one = [&](auto tag) {
      using T = typename decltype(tag)::Type;
      if constexpr ((Pairing::tuned & dtypes<T>) != 0) {
        return try_kernel<typename Pairing::Mapping, Store<T>>(sampler);
      } else {
        return false;
      }
    };
    return (try_one(Tag<Element>{}) || ...);
  }

  /// False if the fill has another mapping or dtype.
  template <class Mapping, class Sink, class Sampler>
  [[nodiscard]] bool try_kernel(const Sampler& sampler) const {
    using Kernel = ChainKernel<Sampler, Mapping, Sink>;
    const auto sink = Sink::over(memory_);
    if (!sink || !plan_.sections().mapping.template is<Mapping>()) return false;
    const Index first_element =
        reinterpret_cast<std::uintptr_t>(memory_.data) / size_of(memory_.dtype);
    const auto aligned_address = -static_cast<std::int64_t>(first_element % Sink::width);
    for (ChainCutter cutter; !cutter.done();) {
      const Chains chains =
          cutter.next(layout_, plan_.sections(), Sink::width, true, aligned_address);
      if (chains.count() == 0) continue;
      const Index threads =
          threads_for<Kernel>(launcher_.device(), Index{chains.count()} * chains.iterations);
      const Segments segments = Segments::of(chains, threads);
      launcher_.template add<Kernel>({chains, *sink, sampler, segments,
                                      thread_blocks_for(minimum<Index>(threads, segments.count))});
    }
    return true;
  }

  Launcher<Api>& launcher_;
  const Plan& plan_;
  IndexLayout layout_;
  AnyStore memory_;
};

}  // namespace shardrand::detail::gpu
