#pragma once

#include <cstdint>
#include <type_traits>

#include "gpu/bracketed_normal.hpp"
#include "gpu/launcher.hpp"
#include "shardrand/detail/values/native_sampler.hpp"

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
    const bool regular = rectangles.fill_vectors_of(widest_of_planes) || layout_.size() == 1;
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
  /// With several planes, wider vectors would run a thread out of registers.
  static constexpr unsigned widest_of_planes = 8;

  template <class Sampler, class... Pairing>
  [[nodiscard]] bool try_chains([[maybe_unused]] const Sampler& sampler,
                                TypeList<Pairing...> /*list*/) const {
    return (try_pairing<Pairing>(sampler) || ...);
  }

  /// A pairing has a ChainKernel for each of its tuned dtypes, and one for all the others. Where
  /// the sampler has a native form, the tuned kernels are for that alone.
  template <class Pairing, class Sampler>
  [[nodiscard]] bool try_pairing([[maybe_unused]] const Sampler& sampler) const {
    using Mapping = typename Pairing::Mapping;
    using Elements = TypeList<float, double, Float16, BFloat16, bool, std::int32_t>;
    if constexpr (!Mapping::has_planes) {
      return false;
    } else if constexpr (has_native_form<Sampler> || Pairing::drawn != Pairing::tuned) {
      return try_tuned<Pairing>(sampler, Elements{}) || try_kernel<Mapping, AnyStore>(sampler);
    } else {
      return try_tuned<Pairing>(sampler, Elements{});
    }
  }

  template <class Pairing, class Sampler, class... Element>
  [[nodiscard]] bool try_tuned(const Sampler& sampler, TypeList<Element...> /*list*/) const {
    return (try_element<Pairing, Element>(sampler) || ...);
  }

  template <class Pairing, class Element, class Sampler>
  [[nodiscard]] bool try_element([[maybe_unused]] const Sampler& sampler) const {
    using Mapping = typename Pairing::Mapping;
    constexpr unsigned fitting = 16 / sizeof(Element);
    constexpr unsigned width = Mapping::planes > 1 ? minimum(fitting, widest_of_planes) : fitting;
    using Sink = Store<Element, width>;
    if constexpr ((Pairing::tuned & dtypes<Element>) == 0) {
      return false;
    } else if constexpr (Api::vendor == Vendor::nvidia && is_16_bit_float<Element> &&
                         std::is_same_v<Sampler, scalar::NormalSampler<float>>) {
      using Bracketed = BracketedNormalSampler<Element>;
      return Bracketed::replaces(sampler) && try_kernel<Mapping, Sink>(Bracketed(sampler));
    } else if constexpr (has_native_form<Sampler>) {
      using Native = NativeSampler<Api::vendor, Sampler>;
      return Native::replaces(sampler) && try_kernel<Mapping, Sink>(Native{sampler});
    } else {
      return try_kernel<Mapping, Sink>(sampler);
    }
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
      const auto thread_blocks = static_cast<std::uint16_t>(
          minimum<Index>(thread_blocks_for(minimum<Index>(threads, segments.count)), UINT16_MAX));
      launcher_.template add<Kernel>({chains, *sink, sampler, segments, thread_blocks},
                                     key_of(plan_.sampler()));
    }
    return true;
  }

  Launcher<Api>& launcher_;
  const Plan& plan_;
  IndexLayout layout_;
  AnyStore memory_;
};

}  // namespace shardrand::detail::gpu
