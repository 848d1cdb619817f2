#include "samplers.hpp"

#include "parse.hpp"

namespace shardrand::cli {
namespace {

template <class WithMoments>
Distribution read_moments(const Options& options) {
  const WithMoments defaults;
  return WithMoments{options.get("mean", parse_real, defaults.mean),
                     options.get("std", parse_real, defaults.std)};
}

template <class WithProbability>
Distribution read_probability(const Options& options) {
  return WithProbability{options.get("p", parse_real, WithProbability{}.p)};
}

Distribution read_uniform(const Options& options) {
  return Uniform{options.get("low", parse_real, Uniform{}.low),
                 options.get("high", parse_real, Uniform{}.high)};
}

Distribution read_randint(const Options& options) {
  RandInt randint{options.get("low", parse_integer, std::int64_t{0}), std::nullopt};
  if (options.has("high") || !options.has("low")) randint.high = options.get("high", parse_integer);
  return randint;
}

Distribution read_random(const Options& /*options*/) { return Random{}; }

Distribution read_geometric(const Options& options) {
  return Geometric{options.get("p", parse_real)};
}

Distribution read_exponential(const Options& options) {
  return Exponential{options.get("lambd", parse_real, Exponential{}.lambd)};
}

Distribution read_cauchy(const Options& options) {
  return Cauchy{options.get("median", parse_real, Cauchy{}.median),
                options.get("sigma", parse_real, Cauchy{}.sigma)};
}

}  // namespace

const std::vector<SamplerCommand>& sampler_commands() {
  // clang-format off
  static const std::vector<SamplerCommand> commands = {
      {"rand", "Uniform numbers: torch.rand, uniform_", DType::float32, true,
       {{"low", "X", "The lower bound (0)"}, {"high", "X", "The upper bound, excluded (1)"}},
       read_uniform},
      {"randn", "Normal numbers: torch.randn, normal_", DType::float32, true,
       {{"mean", "X", "The mean (0)"}, {"std", "X", "The standard deviation (1)"}},
       read_moments<Normal>},
      {"randint", "Integers in a range: torch.randint, random_(low, high)", DType::int64, false,
       {{"low", "N", "The lower bound (0)"},
        {"high", "N", "The upper bound, excluded; with --low alone, all that the dtype counts to"}},
       read_randint},
      {"random", "Integers over the dtype's range: random_()", DType::float32, false, {},
       read_random},
      {"bernoulli", "Ones and zeros: bernoulli_", DType::float32, false,
       {{"p", "X", "The probability of a one (0.5)"}}, read_probability<Bernoulli>},
      {"geometric", "Trials until a success: geometric_", DType::float32, false,
       {{"p", "X", "The probability of a success"}}, read_geometric},
      {"exponential", "Exponential numbers: exponential_", DType::float32, false,
       {{"lambd", "X", "The rate (1)"}}, read_exponential},
      {"log-normal", "Log-normal numbers: log_normal_", DType::float32, false,
       {{"mean", "X", "The logarithm's mean (1)"},
        {"std", "X", "The logarithm's standard deviation (2)"}},
       read_moments<LogNormal>},
      {"cauchy", "Cauchy numbers: cauchy_", DType::float32, false,
       {{"median", "X", "The median (0)"}, {"sigma", "X", "The half width (1)"}}, read_cauchy},
      {"dropout-mask", "What native_dropout keeps, as bool; --dtype is its input's", DType::float32,
       false, {{"p", "X", "The probability of dropping (0.5)"}}, read_probability<DropoutMask>},
  };
  // clang-format on
  return commands;
}

}  // namespace shardrand::cli
