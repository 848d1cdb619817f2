#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "shardrand/cpu.hpp"
#include "shardrand/detail/host/profile.hpp"
#include "shardrand/detail/host/randperm.hpp"
#include "shardrand/detail/host/rules.hpp"
#include "shardrand/detail/host/state.hpp"
#include "shardrand/detail/host/writer.hpp"
#include "shardrand/draw.hpp"
#include "shardrand/serial.hpp"
#include "shardrand/shard.hpp"
#include "shardrand/view.hpp"

// PyTorch's CPU generator, a Mersenne Twister. It shares views, shards and distributions with the
// GPU's generator, and nothing of Philox. docs/host.md says what is exact.
namespace shardrand {

namespace detail::host {
struct DrawAccess;
}

/// The values of one op of the CPU's generator, decided but not yet computed. It is trivially
/// copyable and immutable. A part costs its own size, and a few milliseconds at most to reach.
class HostDraw {
 public:
  [[nodiscard]] DType dtype() const { return plan_.sampler.dtype; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// Those of the tensor that was drawn. A part of it has no gaps, and keeps the order of its dims.
  [[nodiscard]] const Strides& strides() const { return strides_; }
  [[nodiscard]] std::int64_t numel() const { return shardrand::numel(shape_); }
  /// How many 32-bit words the op took from its generator.
  [[nodiscard]] std::uint64_t increment() const { return plan_.words; }

  /// Whether the C library's logarithm, sine or cosine has a part in the values. They are then
  /// exact where that library gives the last bits that PyTorch's gave.
  [[nodiscard]] bool uses_c_library() const {
    using Kind = detail::host::Sampler::Kind;
    const Kind kind = plan_.sampler.kind;
    return kind == Kind::exponential || kind == Kind::normal_pairs ||
           kind == Kind::library_normals || kind == Kind::stepwise_normals;
  }

  /// A box of this draw, with one range for each leading dim.
  [[nodiscard]] HostDraw slice(const std::vector<Range>& ranges) const {
    return part(detail::sliced(selection_, shape_, ranges));
  }

  /// The elements of this draw that a rank owns: single-device seeding.
  [[nodiscard]] HostDraw shard(const Shard& owner) const {
    return part(detail::owned(selection_, shape_, owner));
  }

 private:
  friend struct detail::host::DrawAccess;

  HostDraw(const detail::host::Plan& plan, const detail::Selection& selection, const Shape& shape,
           const Strides& strides)
      : plan_(plan), selection_(selection), shape_(shape), strides_(strides) {}

  [[nodiscard]] HostDraw part(const detail::Selection& kept) const {
    const Shape shape = kept.shape(shape_);
    return {plan_, kept, shape, detail::dense_strides(shape, strides_)};
  }

  detail::host::Plan plan_;
  detail::Selection selection_;
  Shape shape_;
  Strides strides_;
};

struct detail::host::DrawAccess {
  template <class Distribution>
  static HostDraw whole(const Distribution& distribution, DType dtype, const Shape& shape,
                        const Strides& strides, const HostProfile& profile,
                        const HostState& start) {
    const DefaultFloatEnvironment environment;
    require_drawable(dtype, shape, strides);
    const Strides row_major = contiguous_strides(shape);
    Tensor tensor{dtype, static_cast<Index>(numel(shape)) * parts_of(dtype), true};
    for (int dim = 0; dim < shape.size(); ++dim) {
      if (shape[dim] > 1 && strides[dim] != row_major[dim]) tensor.is_contiguous = false;
    }
    return {host::plan(distribution, tensor, profile, StateAccess::open(start)),
            Selection::all(shape, dense_strides(shape, strides), parts_of(dtype)), shape, strides};
  }

  /// Without a dim that has size 1.
  static HostDraw squeezed(HostDraw draw, int dim) {
    squeeze(draw.selection_, draw.shape_, draw.strides_, dim);
    return draw;
  }

  static const Plan& plan(const HostDraw& draw) { return draw.plan_; }

  static IndexLayout layout(const HostDraw& draw, const View& out) {
    if (out.dtype() != draw.dtype() || out.shape() != draw.shape()) {
      refuse("view", "expected the draw's ", draw.dtype(), " ", draw.shape(), ", got ", out.dtype(),
             " ", out.shape());
    }
    return {draw.selection_, out.strides(), parts_of(draw.dtype())};
  }
};

/// `torch.Generator("cpu")`, and so `torch.manual_seed`. A call that throws leaves it unchanged.
/// Like a `<random>` engine it is a plain value, for one thread at a time.
class HostGenerator {
 public:
  /// A negative seed wraps, as in PyTorch.
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  HostGenerator(const HostProfile& profile, Integer seed)
      : HostGenerator(profile, HostState(static_cast<std::uint64_t>(seed))) {}
  HostGenerator(const HostProfile& profile, const HostState& state)
      : profile_(profile), state_(state) {}

  [[nodiscard]] const HostProfile& profile() const { return profile_; }
  [[nodiscard]] const HostState& state() const { return state_; }
  void set_state(const HostState& state) { state_ = state; }
  void manual_seed(std::uint64_t seed) { state_ = HostState(seed); }

  /// Skips this many 32-bit words, in a few milliseconds at most.
  void discard(std::uint64_t words) {
    move_past({{}, detail::host::StateAccess::open(state_), {}, {}, words});
  }

  /// The op on a contiguous tensor. Dropping the result skips the op.
  template <class Distribution>
  HostDraw draw(const Distribution& distribution, DType dtype, const Shape& shape) {
    return draw(distribution, dtype, shape, contiguous_strides(shape));
  }

  /// The op on a strided tensor, which PyTorch fills in memory order.
  template <class Distribution>
  HostDraw draw(const Distribution& distribution, DType dtype, const Shape& shape,
                const Strides& strides) {
    using detail::host::DrawAccess;
    const HostDraw whole = DrawAccess::whole(distribution, dtype, shape, strides, profile_, state_);
    move_past(DrawAccess::plan(whole));
    return whole;
  }

 private:
  void move_past(const detail::host::Plan& plan) {
    state_ = detail::host::StateAccess::wrap(state_after(plan));
  }

  HostProfile profile_;
  HostState state_;
};

namespace detail::host {

/// Each back end fills the view, and returns the twister after the last word that it read.
inline Twister run(const Serial& /*serial*/, const HostDraw& draw, const View& out) {
  const IndexLayout layout = DrawAccess::layout(draw, out);
  const Plan& plan = DrawAccess::plan(draw);
  Writer writer(plan, plain::passes_for(plan.sampler), layout, out.data());
  writer.write(0, layout.size(), [] {});
  return writer.twister();
}
Twister run(const Cpu& cpu, const HostDraw& draw, const View& out);

template <class Backend>
using IfOnHost = std::enable_if_t<std::is_same_v<Backend, Serial> || std::is_same_v<Backend, Cpu>>;

}  // namespace detail::host

/// Writes the draw's elements to a view of the same dtype and shape, with any strides. The back end
/// is `Serial`, which needs no library, or `Cpu`.
template <class Backend, class = detail::host::IfOnHost<Backend>>
void fill(const Backend& backend, const HostDraw& draw, const View& out) {
  detail::host::run(backend, draw, out);
}

/// Draws with the view's dtype, shape and strides and fills it, as PyTorch's in-place ops do. It
/// goes through the stream once, where `draw` and then `fill` go twice.
template <class Backend, class Distribution, class = detail::host::IfOnHost<Backend>>
void fill(const Backend& backend, HostGenerator& generator, const Distribution& distribution,
          const View& out) {
  using namespace detail::host;
  const HostDraw draw = DrawAccess::whole(distribution, out.dtype(), out.shape(), out.strides(),
                                          generator.profile(), generator.state());
  const Twister end = run(backend, draw, out);
  generator.set_state(StateAccess::wrap(state_after(DrawAccess::plan(draw), end)));
}

template <class Backend>
void rand(const Backend& backend, HostGenerator& generator, const View& out) {
  fill(backend, generator, Uniform{}, out);
}

template <class Backend>
void randn(const Backend& backend, HostGenerator& generator, const View& out) {
  fill(backend, generator, Normal{}, out);
}

/// `torch.randperm` of the length of a 1-D view. Each swap depends on those before it, so it is not
/// a HostDraw, and it runs on one thread.
inline void randperm(const Serial& /*serial*/, HostGenerator& generator, const View& out) {
  using detail::host::StateAccess;
  generator.set_state(StateAccess::wrap(permute(StateAccess::open(generator.state()), out, [] {})));
}
void randperm(const Cpu& cpu, HostGenerator& generator, const View& out);

/// Moves the generator as `randperm` would.
inline void skip_randperm(HostGenerator& generator, DType dtype, std::int64_t length) {
  generator.discard(detail::host::words_of_permutation(dtype, {length}));
}

}  // namespace shardrand
