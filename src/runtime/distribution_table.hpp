#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/distribution.hpp"

namespace shardrand::runtime {

/// A parameter's value, in the type of the struct's member.
using Argument =
    std::variant<double, std::int64_t, std::uint64_t, std::optional<std::int64_t>, AttentionKernel>;

/// Whether the command needs a parameter's option.
enum class Need : std::uint8_t {
  optional,
  required,
  unless_another_is_given,
  not_offered,
};

struct Parameter {
  const char* name;
  std::string_view help;
  Need need;
  Argument default_value;  // its type is the parameter's kind, even where the value goes unused
};

/// All that the command and Python know of a distribution.
struct DistributionRow {
  std::string_view name;  // in C++ and Python
  std::string_view command;
  std::string_view help;
  DType default_dtype;
  WordSource source;
  std::vector<Parameter> parameters;
  /// Takes an argument of the right kind for each parameter, in order.
  std::function<std::unique_ptr<Distribution>(const std::vector<Argument>&)> make;

  [[nodiscard]] bool takes_keys() const { return source != WordSource::generator; }
  /// PyTorch's keyed integers are narrower than its others.
  [[nodiscard]] DType default_keyed_dtype() const {
    return default_dtype == DType::int64 ? DType::int32 : default_dtype;
  }
};

const std::vector<DistributionRow>& distribution_table();
/// The ops that read tensors, which the command does not offer.
const std::vector<DistributionRow>& tensor_op_table();

const DistributionRow& distribution_named(std::string_view name);

AttentionKernel parse_attention_kernel(std::string_view subject, std::string_view text);

}  // namespace shardrand::runtime
