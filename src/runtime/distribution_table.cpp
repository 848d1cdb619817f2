#include "runtime/distribution_table.hpp"

#include <string>

#include "io/text.hpp"
#include "shardrand/distributions.hpp"

namespace shardrand::runtime {
namespace {

template <class Struct, class Kind>
struct Field {
  Kind Struct::*member;
  const char* name;
  std::string_view help;
  Need need;
};

template <class Struct, class Kind>
Field<Struct, Kind> field(Kind Struct::*member, const char* name, std::string_view help,
                          Need need = Need::optional) {
  return {member, name, help, need};
}

/// Each parameter's kind and default are those of its member of `defaults`.
template <WordSource source = WordSource::generator, class Struct, class... Kinds>
DistributionRow row(const Struct& defaults, std::string_view command, DType default_dtype,
                    std::string_view help, Field<Struct, Kinds>... fields) {
  const auto make = [=](const std::vector<Argument>& arguments) {
    Struct distribution = defaults;
    [[maybe_unused]] auto argument = arguments.begin();
    ((distribution.*fields.member = std::get<Kinds>(*argument++)), ...);
    return std::make_unique<DistributionOf<Struct, source>>(distribution);
  };
  return {detail::name_of<Struct>,
          command,
          help,
          default_dtype,
          source,
          {Parameter{fields.name, fields.help, fields.need, defaults.*fields.member}...},
          make};
}

}  // namespace

const std::vector<DistributionRow>& distribution_table() {
  // clang-format off
  static const std::vector<DistributionRow> table = {
      row<WordSource::generator_or_key>(Uniform{}, "rand", DType::float32,
          "Uniform numbers: torch.rand, uniform_",
          field(&Uniform::low, "low", "The lower bound"),
          field(&Uniform::high, "high", "The upper bound, excluded")),
      row<WordSource::generator_or_key>(Normal{}, "randn", DType::float32,
          "Normal numbers: torch.randn, normal_",
          field(&Normal::mean, "mean", "The mean"),
          field(&Normal::std, "std", "The standard deviation")),
      row<WordSource::generator_or_key>(RandInt{0, std::nullopt}, "randint", DType::int64,
          "Integers in a range: torch.randint, random_(low, high)",
          field(&RandInt::low, "low", "The lower bound"),
          field(&RandInt::high, "high",
                "The upper bound, excluded; with --low alone, all that the dtype counts to",
                Need::unless_another_is_given)),
      row(Random{}, "random", DType::float32,
          "Integers over the dtype's range: random_()"),
      row<WordSource::key>(Bits{}, "bits", DType::int32,
          "Every bit of an integer dtype, from a key: torch.func._random.bits"),
      row(Bernoulli{}, "bernoulli", DType::float32,
          "Ones and zeros: bernoulli_",
          field(&Bernoulli::p, "p", "The probability of a one")),
      row(Geometric{}, "geometric", DType::float32,
          "Trials until a success: geometric_",
          field(&Geometric::p, "p", "The probability of a success", Need::required)),
      row(Exponential{}, "exponential", DType::float32,
          "Exponential numbers: exponential_",
          field(&Exponential::lambd, "lambd", "The rate")),
      row(LogNormal{}, "log-normal", DType::float32,
          "Log-normal numbers: log_normal_",
          field(&LogNormal::mean, "mean", "The logarithm's mean"),
          field(&LogNormal::std, "std", "The logarithm's standard deviation")),
      row(Cauchy{}, "cauchy", DType::float32,
          "Cauchy numbers: cauchy_",
          field(&Cauchy::median, "median", "The median"),
          field(&Cauchy::sigma, "sigma", "The half width")),
      row(DropoutMask{}, "dropout-mask", DType::float32,
          "What native_dropout keeps, as bool; --dtype is its input's",
          field(&DropoutMask::p, "p", "The probability of dropping"),
          field(&DropoutMask::input_address, "input_address", "", Need::not_offered)),
      row(AttentionMask{0, AttentionKernel::flash}, "attention-mask", DType::boolean,
          "What attention's dropout keeps, as bool; --shape is batch,heads,queries,keys",
          field(&AttentionMask::p, "p", "The probability of dropping", Need::required),
          field(&AttentionMask::kernel, "kernel", "flash or efficient", Need::required)),
  };
  // clang-format on
  return table;
}

const std::vector<DistributionRow>& tensor_op_table() {
  static const std::vector<DistributionRow> table = {
      row(TensorBernoulli{}, "", DType::float32, ""),
      row(Poisson{}, "", DType::float32, ""),
      row(StandardGamma{}, "", DType::float32, ""),
      row(Binomial{}, "", DType::float32, ""),
      row(RReluNoise{}, "", DType::float32, "", field(&RReluNoise::lower, "lower", ""),
          field(&RReluNoise::upper, "upper", "")),
  };
  return table;
}

const DistributionRow& distribution_named(std::string_view name) {
  for (const auto* table : {&distribution_table(), &tensor_op_table()}) {
    for (const DistributionRow& known : *table) {
      if (known.name == name) return known;
    }
  }
  detail::refuse("distribution", "expected one like Normal, got ", name);
}

AttentionKernel parse_attention_kernel(std::string_view subject, std::string_view text) {
  const std::string name = io::lower_case(io::trimmed(text));
  if (name == "flash" || name == "flash_attention") return AttentionKernel::flash;
  if (name == "efficient" || name == "efficient_attention") return AttentionKernel::efficient;
  if (name == "cudnn" || name == "cudnn_attention") return AttentionKernel::cudnn;
  detail::refuse(subject, "expected flash or efficient, got \"", text, "\"",
                 name == "math" ? "; that kernel's is the dropout mask of the scores" : "");
}

}  // namespace shardrand::runtime
