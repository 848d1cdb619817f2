#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "shardrand/detail/index/index_layout.hpp"
#include "shardrand/detail/index/selection.hpp"
#include "shardrand/detail/plan/any_sampler.hpp"
#include "shardrand/detail/plan/sections.hpp"
#include "shardrand/view.hpp"

namespace shardrand::detail {

/// The tensors that an op reads. Each broadcasts to the plan's shape.
struct Inputs {
  const ConstView* views[2] = {};

  [[nodiscard]] int size() const { return views[0] == nullptr ? 0 : views[1] == nullptr ? 1 : 2; }
  const ConstView& operator[](int i) const { return *views[i]; }
};

/// The function of one of `TensorOps`, held in place, or none.
class AnyFunction {
 public:
  AnyFunction() = default;
  template <class Function>
  explicit AnyFunction(const Function& function)
      : kind_(kind_of<Function>(Columns<TensorOps>::Functions{})) {
    static_assert(sizeof function <= sizeof bytes_ && std::is_trivially_copyable_v<Function>);
    if (!std::is_empty_v<Function>) SHARDRAND_MEMCPY(bytes_, &function, sizeof function);
  }

  explicit operator bool() const { return kind_ != none; }
  /// The function's position in the list, for any kind of lanes.
  [[nodiscard]] unsigned kind() const { return kind_; }

  /// Calls `visitor(Tag<Op>{}, function)`, with the function's row of `TensorOps`.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    visit_kind(TensorOps{}, kind_, [&](auto tag) {
      typename decltype(tag)::Type::Function function;
      SHARDRAND_MEMCPY(static_cast<void*>(&function), bytes_, sizeof function);
      visitor(tag, function);
    });
  }

 private:
  static constexpr std::uint8_t none = UINT8_MAX;

  alignas(8) unsigned char bytes_[24] = {};
  std::uint8_t kind_ = none;
};

/// All that decides a draw's values, and all that a back end sees of it. The selection gives each
/// element an index, the sections give each index its words, and the sampler makes the value.
/// An op that reads tensors then hands that value to a function, with the inputs' elements.
class Plan {
 public:
  /// The plan of a whole tensor, whose indices go by `index_strides`.
  Plan(const AnySampler& sampler, const Sections& sections, const Shape& shape,
       const Strides& index_strides, std::uint64_t reserved_words)
      : sampler_(sampler),
        sections_(sections),
        selection_(Selection::all(shape, index_strides, parts_of(sampler.dtype()))),
        shape_(shape),
        numel_(shardrand::numel(shape)),
        reserved_words_(reserved_words),
        parts_(parts_of(sampler.dtype())),
        dtype_(sampler.dtype()) {
    if (sections.mapping.places() > sampler.places() && sections.mapping.has_planes()) {
      refuse("mapping", "expected to use at most the sampler's ", sampler.places(),
             " places of a block, got ", sections.mapping.places());
    }
  }

  /// The plan of a part of `whole`. `narrowed` is made from its selection.
  Plan(const Plan& whole, const Selection& narrowed)
      : Plan(whole, narrowed, narrowed.shape(whole.shape_)) {}

  /// The selection's leading axes are the dims of `shape`.
  Plan(const Plan& whole, const Selection& narrowed, const Shape& shape)
      : sampler_(whole.sampler_),
        sections_(whole.sections_),
        selection_(narrowed),
        shape_(shape),
        numel_(shardrand::numel(shape_)),
        reserved_words_(whole.reserved_words_),
        parts_(whole.parts_),
        dtype_(whole.dtype_),
        function_(whole.function_) {}

  /// Makes this the plan of an op that reads tensors.
  template <class Function>
  void end_in(const Function& function, DType dtype) {
    function_ = AnyFunction(function);
    dtype_ = dtype;
  }
  [[nodiscard]] const AnyFunction& function() const { return function_; }

  [[nodiscard]] SHARDRAND_HOST_DEVICE const AnySampler& sampler() const { return sampler_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE const Sections& sections() const { return sections_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE DType dtype() const { return dtype_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE const Shape& shape() const { return shape_; }
  [[nodiscard]] SHARDRAND_HOST_DEVICE std::int64_t numel() const { return numel_; }
  /// Real numbers per element.
  [[nodiscard]] SHARDRAND_HOST_DEVICE unsigned parts() const { return parts_; }
  /// The words that are reserved, from the first section's state on.
  [[nodiscard]] std::uint64_t reserved_words() const { return reserved_words_; }

  void require_no_inputs() const {
    if (function_) refuse("draw", "expected the inputs of an op that reads tensors, got none");
  }

  /// Refuses a view of another dtype or shape. The message gives its `position` in a list.
  void require_fit(const View& out, std::optional<std::size_t> position = std::nullopt) const {
    if (out.dtype() == dtype() && out.shape() == shape_) return;
    refuse("view", "expected the draw's ", dtype(), " ", shape_, ", got ", out.dtype(), " ",
           out.shape(), position ? " at position " + std::to_string(*position) : "");
  }

  [[nodiscard]] IndexLayout layout(const View& out) const {
    require_fit(out);
    return {selection_, out.strides(), parts_};
  }

  /// The real number with this row-major number, as a T.
  template <class T>
  [[nodiscard]] SHARDRAND_HOST_DEVICE T real_at(Index number) const {
    const Index index = selection_.index_of(number);
    const BlockAndPlace source = sections_.at(index).block_and_place(index);
    return sampler_.element<T>(source.block, source.place);
  }

 private:
  AnySampler sampler_;
  Sections sections_;
  Selection selection_;
  Shape shape_;
  std::int64_t numel_;
  std::uint64_t reserved_words_;
  unsigned parts_;
  DType dtype_;
  AnyFunction function_;
};

}  // namespace shardrand::detail
