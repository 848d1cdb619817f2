// A shardrand_distribution names a row of the table, and holds the bits of its first parameters.
#include <type_traits>

#include "c/arguments.hpp"
#include "runtime/distribution_table.hpp"

namespace shardrand::c {
namespace {

template <class Struct, class... Parameters>
shardrand_distribution pack(Parameters... parameters) {
  return {detail::name_of<Struct>,
          sizeof...(parameters),
          {detail::bit_cast<std::uint64_t>(parameters)...}};
}

runtime::Argument unpack(const runtime::Parameter& parameter, std::uint64_t bits) {
  const auto as_kind_of = [&](auto example) -> runtime::Argument {
    using Kind = decltype(example);
    if constexpr (std::is_same_v<Kind, AttentionKernel>) {
      return enumerator(parameter.name, static_cast<int>(bits), AttentionKernel::efficient);
    } else if constexpr (std::is_same_v<Kind, double>) {
      return detail::bit_cast<double>(bits);
    } else {
      return static_cast<Kind>(bits);
    }
  };
  return std::visit(as_kind_of, parameter.default_value);
}

}  // namespace

std::unique_ptr<runtime::Distribution> distribution_of(const shardrand_distribution& distribution) {
  if (distribution.name == nullptr) {
    detail::refuse("distribution", "expected one from a function like shardrand_normal, got null");
  }
  const runtime::DistributionRow& row = runtime::distribution_named(distribution.name);
  std::vector<runtime::Argument> arguments;
  arguments.reserve(row.parameters.size());
  for (const runtime::Parameter& parameter : row.parameters) {
    const std::size_t i = arguments.size();
    arguments.push_back(i < distribution.count ? unpack(parameter, distribution.parameters[i])
                                               : parameter.default_value);
  }
  return row.make(arguments);
}

}  // namespace shardrand::c

using namespace shardrand;
using c::pack;
using Packed = shardrand_distribution;

Packed shardrand_uniform(double low, double high) { return pack<Uniform>(low, high); }
Packed shardrand_normal(double mean, double std) { return pack<Normal>(mean, std); }
Packed shardrand_log_normal(double mean, double std) { return pack<LogNormal>(mean, std); }
Packed shardrand_exponential(double lambd) { return pack<Exponential>(lambd); }
Packed shardrand_cauchy(double median, double sigma) { return pack<Cauchy>(median, sigma); }
Packed shardrand_geometric(double p) { return pack<Geometric>(p); }
Packed shardrand_bernoulli(double p) { return pack<Bernoulli>(p); }
Packed shardrand_randint(int64_t low, int64_t high) { return pack<RandInt>(low, high); }
Packed shardrand_randint_from(int64_t low) { return pack<RandInt>(low); }
Packed shardrand_random() { return pack<Random>(); }
Packed shardrand_bits() { return pack<Bits>(); }
Packed shardrand_dropout_mask(double p, uint64_t input_address) {
  return pack<DropoutMask>(p, input_address);
}
Packed shardrand_attention_mask(double p, shardrand_attention_kernel kernel) {
  return pack<AttentionMask>(p, int64_t{kernel});
}
Packed shardrand_tensor_bernoulli() { return pack<TensorBernoulli>(); }
Packed shardrand_poisson() { return pack<Poisson>(); }
Packed shardrand_standard_gamma() { return pack<StandardGamma>(); }
Packed shardrand_binomial() { return pack<Binomial>(); }
Packed shardrand_rrelu_noise(double lower, double upper) { return pack<RReluNoise>(lower, upper); }
