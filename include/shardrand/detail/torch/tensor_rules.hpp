#pragma once

#include <cfloat>
#include <cstdint>

#include "shardrand/detail/torch/planning.hpp"

// The rules of the floating ops that read tensors. PyTorch numbers their elements in row-major
// order, and DTensor moves no offset for them.
namespace shardrand::detail {

template <>
inline constexpr const char* name_of<Poisson> = "Poisson";
template <>
inline constexpr const char* name_of<StandardGamma> = "StandardGamma";
template <>
inline constexpr const char* name_of<Binomial> = "Binomial";
template <>
inline constexpr const char* name_of<RReluNoise> = "RReluNoise";

inline void require_nvidia(const char* op, const Profile& profile) {
  if (profile.gpu.vendor() == Vendor::nvidia) return;
  refuse("gpu", "expected an NVIDIA GPU for ", op, ", whose values on AMD's are not known");
}

/// An op whose threads take as many words as they need, whatever it reserved.
struct RejectionOp {
  static constexpr Tracked tracked = Tracked::no;

  AnyFunction function;
  DType dtype;
  std::uint64_t words;
  /// PyTorch's common kernel unrolls its loop, splits a giant tensor, and skips an empty one.
  bool uses_common_kernel = false;
};

inline RejectionOp rule(Poisson /*op*/, DType dtype, const Profile& profile) {
  require_dtype("poisson", dtype, Accepts::floating);
  require_nvidia("poisson", profile);
  return {AnyFunction(scalar::PoissonFunction{arithmetic_of(profile)}), dtype, 20};
}

inline RejectionOp rule(StandardGamma /*op*/, DType dtype, const Profile& profile) {
  require_dtype("gamma", dtype, Accepts::floating);
  require_nvidia("gamma", profile);
  const Arithmetic arithmetic = arithmetic_of(profile);
  const float least = dtype == DType::float16 ? 0x1p-14F : FLT_MIN;
  using scalar::GammaFunction;
  return {dtype == DType::float64 ? AnyFunction(GammaFunction<double>{DBL_MIN, {dtype}, arithmetic})
                                  : AnyFunction(GammaFunction<float>{least, {dtype}, arithmetic}),
          dtype, 12};
}

inline RejectionOp rule(Binomial /*op*/, DType dtype, const Profile& profile) {
  require_dtype("binomial", dtype, Accepts::floating);
  require_nvidia("binomial", profile);
  return {dtype == DType::float64 ? AnyFunction(scalar::BinomialFunction<double>{{dtype}})
                                  : AnyFunction(scalar::BinomialFunction<float>{{dtype}}),
          dtype, 44, true};
}

inline PlannedOp plan(const RejectionOp& op, const Shape& shape, const Strides& strides,
                      const Profile& /*profile*/, const PhiloxState& state) {
  require_drawable(op.dtype, shape, strides);
  require_size(shape, op.uses_common_kernel ? section_limit / size_of(op.dtype) : Index{1} << 32);
  const auto size = static_cast<Index>(numel(shape));
  const std::uint64_t words = op.uses_common_kernel && size == 0 ? 0 : op.words;
  advanced(state.offset, words);
  const AnyMapping mapping = op.uses_common_kernel ? AnyMapping::of<EngineMapping<8>>()
                                                   : AnyMapping::of<EngineMapping<1>>();
  Plan whole({scalar::IntegerSampler<1>{}, DType::int32},
             {state, mapping, any_launch_size, Split::none(size)}, shape, contiguous_strides(shape),
             words);
  whole.end_in(op.function, op.dtype);
  return {whole, strides, words};
}

struct RReluOp {
  static constexpr Tracked tracked = Tracked::no;

  RReluNoise bounds;
  DType dtype;
};

inline RReluOp rule(const RReluNoise& bounds, DType dtype, const Profile& /*profile*/) {
  require_dtype("rrelu", dtype, Accepts::floating);
  require_finite("lower", bounds.lower, DType::float64);
  require_finite("upper", bounds.upper, DType::float64);
  if (bounds.lower > bounds.upper) {
    refuse("upper", "expected at least the lower bound ", bounds.lower, ", got ", bounds.upper);
  }
  return {bounds, dtype};
}

/// The words are those of `uniform_`.
inline PlannedOp plan(const RReluOp& op, const Shape& shape, const Strides& strides,
                      const Profile& profile, const PhiloxState& state) {
  require_drawable(op.dtype, shape, strides);
  const auto plan_in = [&](auto real) {
    using Real = decltype(real);
    require_size(shape, section_limit / sizeof(Real));
    const DistributionOp uniforms{uniforms_up_to_one<Real>(profile)};
    PlannedOp planned = plan(uniforms, shape, contiguous_strides(shape), profile, state);
    const auto [lower, upper] = op.bounds;
    planned.plan.end_in(RReluFunction<Real>{lower, upper - lower, {op.dtype}}, op.dtype);
    planned.strides = strides;
    return planned;
  };
  return op.dtype == DType::float64 ? plan_in(0.0) : plan_in(0.0F);
}

}  // namespace shardrand::detail
