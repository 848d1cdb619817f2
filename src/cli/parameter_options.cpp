#include "parameter_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <variant>

#include "io/numbers.hpp"

namespace shardrand::cli {
namespace {

using runtime::Argument;
using runtime::Need;
using runtime::Parameter;

template <class Number>
std::string text_of(Number number) {
  return fmt::to_string(number);
}

std::string text_of(std::optional<std::int64_t> number) {
  return number ? text_of(*number) : "none";
}

std::string text_of(AttentionKernel /*kernel*/) { return "none"; }  // it has no default

OptionHelp help_for(const Parameter& parameter) {
  const bool is_real = std::holds_alternative<double>(parameter.default_value);
  const bool is_name = std::holds_alternative<AttentionKernel>(parameter.default_value);
  OptionHelp option{parameter.name,
                    is_real   ? "X"
                    : is_name ? "NAME"
                              : "N",
                    std::string(parameter.help)};
  if (parameter.need == Need::optional) {
    const auto in_brackets = [](auto value) { return " (" + text_of(value) + ")"; };
    option.help += std::visit(in_brackets, parameter.default_value);
  }
  return option;
}

Argument read_argument(const Parameter& parameter, const Options& options) {
  const auto read = [&](auto parse) { return options.get(parameter.name, parse); };
  const Argument& kind = parameter.default_value;
  if (std::holds_alternative<double>(kind)) return read(io::parse_real);
  if (std::holds_alternative<std::uint64_t>(kind)) return read(io::parse_unsigned);
  if (std::holds_alternative<AttentionKernel>(kind)) return read(runtime::parse_attention_kernel);
  const std::int64_t integer = read(io::parse_integer);
  if (std::holds_alternative<std::int64_t>(kind)) return integer;
  return std::optional(integer);
}

}  // namespace

std::vector<OptionHelp> parameter_options(const runtime::DistributionRow& row) {
  std::vector<OptionHelp> offered;
  for (const Parameter& parameter : row.parameters) {
    if (parameter.need != Need::not_offered) offered.push_back(help_for(parameter));
  }
  return offered;
}

std::vector<OptionHelp> all_parameter_options() {
  std::vector<OptionHelp> all;
  for (const runtime::DistributionRow& row : runtime::distribution_table()) {
    for (const OptionHelp& option : parameter_options(row)) {
      const auto known = std::find_if(all.begin(), all.end(), [&](const OptionHelp& other) {
        return other.name == option.name;
      });
      if (known == all.end()) {
        all.push_back({option.name, option.value, "Of " + std::string(row.command)});
      } else {
        known->help += ", " + std::string(row.command);
      }
    }
  }
  return all;
}

std::unique_ptr<runtime::Distribution> read_distribution(const runtime::DistributionRow& row,
                                                         const Options& options) {
  const auto is_given = [&](const Parameter& parameter) { return options.has(parameter.name); };
  const bool none_given = std::none_of(row.parameters.begin(), row.parameters.end(), is_given);
  std::vector<Argument> arguments;
  for (const Parameter& parameter : row.parameters) {
    const bool required = parameter.need == Need::required ||
                          (parameter.need == Need::unless_another_is_given && none_given);
    arguments.push_back(required || is_given(parameter) ? read_argument(parameter, options)
                                                        : parameter.default_value);
  }
  return row.make(arguments);
}

}  // namespace shardrand::cli
