#pragma once

#include <cmath>
#include <limits>

#include "shardrand/detail/host/plan.hpp"
#include "shardrand/detail/host/profile.hpp"
#include "shardrand/detail/torch/discrete_rules.hpp"
#include "shardrand/detail/torch/real_rules.hpp"
#include "shardrand/distributions.hpp"

// What PyTorch's CPU kernels do for each distribution. Their checks are those of its GPU kernels.
namespace shardrand::detail::host {

/// The tensor that an op writes to.
struct Tensor {
  DType dtype;
  Index size;  // in real numbers
  bool is_contiguous;
};

/// From 2.12 on, 16-bit values are float32 ones, rounded, and no uniform equals its upper bound.
inline bool rounds_at_the_end(const HostProfile& profile) { return profile.torch >= Torch(2, 12); }

inline void require_no_mkl(const char* op, const HostProfile& profile) {
  if (profile.cpu == HostCpu::x86 && profile.torch < Torch(2, 7)) {
    refuse("torch", "expected 2.7 or later for ", op, " on x86, which oneMKL drew before, got ",
           profile.torch);
  }
}

/// A sampler of fractions that have as many bits as the dtype `real`, in which it computes.
inline Sampler real_sampler(Sampler::Kind kind, DType dtype, DType real,
                            const HostProfile& profile) {
  return {kind, dtype, real == DType::float64 ? 2U : 1U, profile.cpu == HostCpu::arm,
          facts(real).digits};
}

/// The dtype in which uniforms and batches of normals are computed.
inline DType precision_of(DType dtype, const HostProfile& profile) {
  const DType part = facts(dtype).part;
  return size_of(part) == 2 && rounds_at_the_end(profile) ? DType::float32 : part;
}

inline double rounded_to(DType real, double value, const HostProfile& profile) {
  return visit_floating_type(real, [&](auto tag) {
    using Element = typename decltype(tag)::Type;
    return number_cast<double>(plain::rounded<Element>(value, profile.cpu == HostCpu::arm));
  });
}

/// The least computed value that the dtype stores as `value`.
inline double least_rounding_to(double value, DType part) {
  if (part == DType::float16) return last_rounding_to<Float16>(static_cast<float>(value), -1);
  if (part == DType::bfloat16) return last_rounding_to<BFloat16>(static_cast<float>(value), -1);
  return value;
}

/// Each real number takes words of its own, in memory order.
inline Plan plan_in_order(const Sampler& sampler, const Tensor& tensor, const State& start) {
  return {sampler, start, {0, tensor.size, 0}, {}, tensor.size * sampler.words};
}

template <class Distribution>
Plan plan(const Distribution& /*distribution*/, const Tensor& /*tensor*/,
          const HostProfile& /*profile*/, const State& /*start*/) {
  refuse("distribution", "expected Uniform, Normal, RandInt, Random, Bernoulli or Exponential ",
         "from the CPU's generator, got ", name_of<Distribution>);
}

inline Plan plan(const Uniform& uniform, const Tensor& tensor, const HostProfile& profile,
                 const State& start) {
  require_dtype("rand", tensor.dtype, Accepts::floating_or_complex);
  const DType part = facts(tensor.dtype).part;
  rounded_bounds(uniform, part);  // for its checks
  const DType real = precision_of(part, profile);
  Sampler sampler = real_sampler(Sampler::Kind::uniform, tensor.dtype, real, profile);
  sampler.shift = rounded_to(real, uniform.low, profile);
  sampler.scale = stored_as<double>(real, rounded_to(real, uniform.high, profile) - sampler.shift);
  sampler.low = rounded_to(part, uniform.low, profile);
  sampler.least_high = rounds_at_the_end(profile)
                           ? least_rounding_to(rounded_to(part, uniform.high, profile), part)
                           : std::numeric_limits<double>::infinity();
  return plan_in_order(sampler, tensor, start);
}

inline Sampler::Kind normal_batches_in(DType part, const HostProfile& profile) {
  const bool is_16_bit = size_of(part) == 2;
  if (is_16_bit && !rounds_at_the_end(profile)) return Sampler::Kind::stepwise_normals;
  const bool has_cephes = part == DType::float32 || (is_16_bit && profile.torch >= Torch(2, 13));
  return has_cephes && profile.cpu == HostCpu::x86 ? Sampler::Kind::cephes_normals
                                                   : Sampler::Kind::library_normals;
}

inline Plan plan(const Normal& normal, const Tensor& tensor, const HostProfile& profile,
                 const State& start) {
  const auto [dtype, size, is_contiguous] = tensor;
  require_dtype("randn", dtype, Accepts::floating_or_complex);
  require_moments(normal.mean, normal.std, dtype);
  constexpr Index batch = 16;
  const bool in_pairs = size < batch || !is_contiguous;
  const DType part = facts(dtype).part;
  const DType real = in_pairs ? DType::float64 : precision_of(part, profile);
  Sampler sampler =
      real_sampler(in_pairs ? Sampler::Kind::normal_pairs : normal_batches_in(part, profile), dtype,
                   real, profile);
  // Before 2.13 a batch's parameters had the tensor's dtype, whatever it was computed in.
  const DType parameters = in_pairs || profile.torch >= Torch(2, 13) ? real : part;
  sampler.scale =
      rounded_to(parameters, normal.std / (dtype != part ? std::sqrt(2.0) : 1), profile);
  sampler.shift = rounded_to(parameters, normal.mean, profile);

  if (in_pairs) {
    const Index kept = start.kept_normal && size > 0 ? 1 : 0;
    return {sampler, start, {kept, size, 0}, {}, 4 * ceil_div(size - kept, 2)};
  }
  if (size % batch == 0) return plan_in_order(sampler, tensor, start);
  // PyTorch first fills the whole tensor with fractions, unless its dtype could not hold them.
  const Index before_tail = (real == part ? size : size - size % batch) * sampler.words;
  return {sampler,
          start,
          {0, size - batch, 0},
          {size - batch, size, before_tail},
          before_tail + batch * sampler.words};
}

inline Plan plan(const Exponential& exponential, const Tensor& tensor, const HostProfile& profile,
                 const State& start) {
  require_dtype("exponential", tensor.dtype, Accepts::floating);
  require_positive("lambd", exponential.lambd);
  require_no_mkl("exponential", profile);
  Sampler sampler = real_sampler(Sampler::Kind::exponential, tensor.dtype, DType::float64, profile);
  sampler.scale = 1 / exponential.lambd;
  return plan_in_order(sampler, tensor, start);
}

inline Plan plan(const Bernoulli& bernoulli, const Tensor& tensor, const HostProfile& profile,
                 const State& start) {
  require_dtype("bernoulli", tensor.dtype, Accepts::numbers_or_bool);
  require_probability(bernoulli.p);
  require_no_mkl("bernoulli", profile);
  Sampler sampler = real_sampler(Sampler::Kind::bernoulli, tensor.dtype, DType::float64, profile);
  sampler.scale = bernoulli.p;
  return plan_in_order(sampler, tensor, start);
}

inline Plan plan_integers(const IntegerRange& range, const Tensor& tensor, const State& start) {
  Sampler sampler{Sampler::Kind::integer, tensor.dtype, range.two_words ? 2U : 1U};
  sampler.first = static_cast<std::uint64_t>(range.low);
  sampler.range = range.size;
  return plan_in_order(sampler, tensor, start);
}

inline Plan plan(const RandInt& randint, const Tensor& tensor, const HostProfile& profile,
                 const State& start) {
  return plan_integers(integer_range(randint, tensor.dtype, profile.torch), tensor, start);
}

inline Plan plan(Random random, const Tensor& tensor, const HostProfile& /*profile*/,
                 const State& start) {
  return plan_integers(integer_range(random, tensor.dtype), tensor, start);
}

}  // namespace shardrand::detail::host
